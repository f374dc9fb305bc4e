import { channelsIn, isChannelName } from './config/channels.js';
import type { Config } from './config/schema.js';

/** A person's id in one channel. */
interface Account {
  channel: string;
  id: string;
}

/** What an entrance knows a person by: the variable that holds their token, or their account. */
export type Identity = { tokenVariable: string } | Account;

/** One human who may decide. */
export interface Person {
  /** The name on the receipts of their decisions. */
  name: string;
  identities: Identity[];
}

/** People by their names. */
export type People = ReadonlyMap<string, Person>;

/** Each operator is a person with a token, and each user of a channel is a person named `<channel>:<id>`. */
export function peopleOf(config: Config): People {
  const people: Person[] = [
    ...config.operators.map(({ name, token_env }) => ({ name, identities: [{ tokenVariable: token_env }] })),
    ...channelsIn(config).flatMap(({ name: channel, userIds }) =>
      userIds.map((id) => ({ name: `${channel}:${id}`, identities: [{ channel, id }] })),
    ),
  ];
  return new Map(people.map((person) => [person.name, person]));
}

export function personWith(people: People, { channel, id }: Account): Person | undefined {
  return [...people.values()].find(({ identities }) =>
    identities.some((held) => 'channel' in held && held.channel === channel && held.id === id),
  );
}

/** The variable of each token that a person holds, with that person's name. */
export function tokenHolders(people: People): { name: string; variable: string }[] {
  return [...people.values()].flatMap(({ name, identities }) =>
    identities.flatMap((held) => ('tokenVariable' in held ? { name, variable: held.tokenVariable } : [])),
  );
}

/** The account that a person is named after, if any. It needs no config, because receipts outlive people. */
export function accountIn(name: string): Account | undefined {
  const [, channel = '', id = ''] = /^(\w+):(.+)$/.exec(name) ?? [];
  return isChannelName(channel) ? { channel, id } : undefined;
}
