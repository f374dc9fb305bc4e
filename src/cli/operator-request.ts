/** One request to a running gate's operator routes, with each failure put in the user's words. */
import { causeOf, objectIn, type Received, requestOnce } from '../client/http.js';
import { SallyportError } from '../wire/errors.js';
import type { JsonObject } from '../wire/json.js';
import { quoted, visible } from '../wire/visible.js';

const TIMEOUT_MS = 30_000;

export interface OperatorAccess {
  url: string;
  token: string;
}

export async function request(
  access: OperatorAccess,
  path: string,
  payload?: object,
): Promise<{ status: number; body: JsonObject }> {
  const { status, text } = await exchange(access, path, payload);
  const body = objectIn(text);
  if (body && (status === 200 || status === 409)) return { status, body };

  if (status === 401 || status === 403) {
    const problem = `the gate at ${originOf(access)} does not take this token as an operator's`;
    throw new SallyportError('unauthorized', `${problem}\n  an agent's token can never list or approve`);
  }
  if (status === 429) throw new SallyportError('unauthorized', visible(text.trim()));
  const reason = body?.get('reason');
  if (status === 400 || status === 413) {
    throw new SallyportError('bad_input', visible(typeof reason === 'string' ? reason : text.trim()));
  }
  if (typeof reason !== 'string') throw notAGate(access, `: HTTP ${status} ${quoted(text.trim())}`);
  throw new SallyportError(status === 404 ? 'not_found' : 'unavailable', visible(reason));
}

async function exchange(access: OperatorAccess, path: string, payload?: object): Promise<Received> {
  const origin = originOf(access);
  if (!/^[ -~]+$/.test(access.token)) {
    throw new SallyportError('bad_setup', 'the operator token has a character that HTTP cannot carry');
  }
  try {
    const url = new URL(path, access.url.replace(/\/*$/, '/'));
    const body = payload && JSON.stringify(payload);
    return await requestOnce(url, { token: access.token, body, silenceMs: TIMEOUT_MS });
  } catch (cause) {
    const why = causeOf(cause);
    const help = 'start it with `sallyport serve`, or set SALLYPORT_URL to where it runs';
    throw new SallyportError('unavailable', `no answer from the gate at ${origin}: ${why}\n  ${help}`, {
      cause,
    });
  }
}

function originOf({ url }: OperatorAccess): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed && /^https?:$/.test(parsed.protocol) && !parsed.username && !parsed.password)
    return parsed.origin;
  throw new SallyportError('bad_setup', 'SALLYPORT_URL must look like http://127.0.0.1:8088');
}

export function notAGate(access: OperatorAccess, detail = ''): SallyportError {
  return new SallyportError(
    'unavailable',
    `${originOf(access)} does not answer like a Sallyport gate${detail}`,
  );
}
