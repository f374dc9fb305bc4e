import { checked, mapping } from '../../wire/fields.js';
import { domainOf, isWithinDomain, mailboxesOf, mayBeRelayed } from '../text/mailboxes.js';
import { ARGUMENT, argumentCheck, listOf, predicate, trimmedText } from './predicate.js';

const NOT_A_DOMAIN = {
  message: 'must be a bare domain name such as example.com',
  help: 'leave out any `@` or `*.`: subdomains are included',
};
const Domain = checked(trimmedText(256), (domain) => (domainOf(domain) ? [] : [NOT_A_DOMAIN]));

export const recipientDomainAllowList = predicate({
  description: 'Every mail recipient in the argument is at one of these domains.',
  options: mapping({ ...ARGUMENT, allowedDomains: listOf(Domain, 'Each includes its subdomains.') }),
  compile({ allowedDomains, ...subject }) {
    const parents = allowedDomains.flatMap((domain) => domainOf(domain) ?? []);
    return argumentCheck(subject, (value) => {
      const isEmpty = value === '' || (Array.isArray(value) && value.length === 0);
      if (isEmpty) return subject.optional ? undefined : 'names no recipient';
      const parsed = mailboxesOf(value);
      if ('flaw' in parsed) return parsed.flaw;
      if (parsed.mailboxes.some(({ local }) => mayBeRelayed(local)))
        return 'has an address that routes through another host';
      return parsed.mailboxes.every(({ domain }) => parents.some((parent) => isWithinDomain(domain, parent)))
        ? undefined
        : 'has a recipient outside the allowed domains';
    });
  },
});
