import { SallyportError } from '../../wire/errors.js';

/** As in `postgres://user@/db?host=/socket`, which the driver takes and the URL standard does not. */
const USER_WITHOUT_HOST = /^(\w+:\/\/)[^/?#]*@(?=\/)/;

/** How messages name the database at `url`: by host and name, and never with its password. */
export function nameOfDatabase(url: string): string {
  const parsed = URL.parse(url) ?? URL.parse(url.replace(USER_WITHOUT_HOST, '$1'));
  // A password with a bare `/`, `?` or `#` can still parse, with its pieces taken for the host and the path.
  const isSound =
    parsed &&
    /^postgres(ql)?:\/\//i.test(url) &&
    !`${parsed.pathname}${parsed.search}${parsed.hash}`.includes('@');
  if (isSound)
    return `the PostgreSQL database ${parsed.host || (parsed.searchParams.get('host') ?? '')}${parsed.pathname}`;
  throw new SallyportError(
    'bad_setup',
    'the variable that `state.url_env` names must hold a URL such as postgres://user:password@host:5432/database, ' +
      'with any of / ? # @ % in the password percent-encoded',
  );
}
