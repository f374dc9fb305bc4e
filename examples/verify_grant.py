"""Check a dcg1 execution grant before a tool acts. Standard library only.

    GRANT_SECRET=... python3 verify_grant.py GRANT TOOL [ARGS_JSON]
"""

import base64
import hashlib
import hmac
import json
import os
import re
import sys
from datetime import datetime, timezone


class Number(str):
    """A JSON number as it was written: 1.50 and 1.5 hash differently."""


def unique_keys(pairs):
    if len(dict(pairs)) < len(pairs):
        raise ValueError("the arguments repeat a key")
    return dict(pairs)


def canonical(value):
    """Compact JSON, byte for byte as Go writes it."""
    if isinstance(value, Number):
        return value
    if isinstance(value, list):
        return "[" + ",".join(map(canonical, value)) + "]"
    if isinstance(value, dict):
        keys = sorted(value, key=well_formed)
        return "{" + ",".join(f"{canonical(key)}:{canonical(value[key])}" for key in keys) + "}"
    text = well_formed(json.dumps(value, ensure_ascii=False, allow_nan=False))
    return re.sub("[<>&\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)


def well_formed(text):
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def args_hash(args_json):
    args = json.loads(args_json, parse_int=Number, parse_float=Number, object_pairs_hook=unique_keys)
    return "sha256:" + hashlib.sha256(canonical(args).encode()).hexdigest()


def verify_grant(grant, key, tool, args_json="null"):
    """Return the grant's claims, or raise ValueError. `args_json` is the JSON text of the arguments."""
    if not key:
        raise ValueError("the key is empty")
    signed, _, mac = grant.rpartition(".")
    expected = base64.urlsafe_b64encode(hmac.digest(key, signed.encode(), "sha256")).rstrip(b"=")
    if not signed.startswith("dcg1.") or not hmac.compare_digest(mac.encode(), expected):
        raise ValueError("the signature does not match the key")

    claims = json.loads(base64.urlsafe_b64decode(signed[len("dcg1.") :] + "=="))
    if claims["tool"] != tool:
        raise ValueError("the grant is for another tool")
    if claims["args_hash"] != args_hash(args_json):
        raise ValueError("the grant is for other arguments")
    if datetime.now(timezone.utc) >= datetime.strptime(claims["expires_at"], "%Y-%m-%dT%H:%M:%S%z"):
        raise ValueError("the grant has expired")
    return claims


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    try:
        claims = verify_grant(sys.argv[1], os.environ.get("GRANT_SECRET", "").encode(), *sys.argv[2:])
    except ValueError as problem:
        sys.exit(f"INVALID  {problem}")
    print(f"VALID  {claims['action_id']}")
