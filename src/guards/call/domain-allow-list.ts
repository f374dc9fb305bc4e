import { Type } from '@sinclair/typebox';
import { formatted, mapping } from '../../wire/fields.js';
import type { Json } from '../../wire/json.js';
import { quoted } from '../../wire/visible.js';
import { callGuard } from '../guard.js';
import { isWithinDomain } from '../text/mailboxes.js';
import { stringsOf } from '../text/strings.js';
import { UNREADABLE, viewsOfAll } from './argument-text.js';
import { argumentName, selectArgument } from './named-argument.js';
import { canonicalHost, hostOfWhole, hostsIn } from './url-hosts.js';

const HOSTLESS_URL = /\bdata:(?:[\w.+-]+\/[\w.+-]+[;,]|[;,])|\bfile:[/\\]/i;
const OFF_LIST = 'is not among the allowed domains';

const DOMAIN = formatted({}, (text) => hostOf(text) !== undefined, {
  message: 'must be a domain or an IP address, such as example.com',
  help: 'a domain covers its subdomains, so it needs no `*.`',
});

export const domainAllowList = callGuard({
  description: 'Blocks a call whose arguments hold a URL of any other host.',
  options: mapping({
    domains: Type.Array(DOMAIN, { minItems: 1, description: 'The allowed hosts, each with its subdomains.' }),
    host_args: Type.Array(argumentName('An argument that holds a host.'), {
      default: [],
      description: 'Arguments that hold a bare host, or a list of them.',
    }),
  }),
  compile({ domains, host_args }) {
    const parents = domains.flatMap((domain) => hostOf(domain) ?? []);
    const isAllowed = (host: string | undefined): boolean =>
      host !== undefined && parents.some((parent) => isWithinDomain(host, parent));
    const isAllowedValue = (value: Json): boolean =>
      Array.isArray(value)
        ? value.every(isAllowedValue)
        : value === null || (typeof value === 'string' && isAllowed(hostOf(value.trim())));
    const hostArguments = host_args.map((key) => ({ key, select: selectArgument(key) }));

    return {
      judge({ args }) {
        for (const { key, select } of hostArguments) {
          const { values, misshapen } = select(args);
          if (misshapen || !isAllowedValue(values)) return { reason: `${key} ${OFF_LIST}` };
        }
        const { views, isInconclusive } = viewsOfAll(stringsOf(args, { keys: true }));
        for (const view of views) {
          if (HOSTLESS_URL.test(view)) return { reason: 'an argument holds a data: or file: URL' };
          for (const host of hostsIn(view)) {
            if (isAllowed(canonicalHost(host))) continue;
            return { reason: `a URL's host ${OFF_LIST}`, liveReason: `${quoted(host)} ${OFF_LIST}` };
          }
        }
        return isInconclusive ? UNREADABLE : undefined;
      },
    };
  },
});

/** Of a URL or a bare host. */
function hostOf(text: string): string | undefined {
  return canonicalHost((text.includes('://') && hostOfWhole(text)) || text);
}
