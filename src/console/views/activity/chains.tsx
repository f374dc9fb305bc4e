import { useQuery } from '@tanstack/react-query';
import { ShieldCheck, ShieldEllipsis, ShieldX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ChainReport, ChainState } from '../../../wire/inspection/receipts.js';
import { get } from '../../api/client.js';
import { Loaded } from '../../components/states.js';
import { Text } from '../../components/text.js';

const VERIFYING_POLL_MS = 1000;
const LOOKS = {
  sound: { Icon: ShieldCheck, tone: 'consumed', verdict: 'is intact' },
  verifying: { Icon: ShieldEllipsis, tone: 'neutral', verdict: 'is being verified' },
  broken: { Icon: ShieldX, tone: 'denied', verdict: 'is broken' },
};

export function Chains(): ReactNode {
  const query = useQuery({
    queryKey: ['chain'],
    queryFn: () => get<ChainReport>('/operator/chain'),
    refetchInterval: ({ state }) =>
      state.data?.chains.some((chain) => standingOf(chain) === 'verifying') ? VERIFYING_POLL_MS : false,
  });
  return (
    <Loaded query={query}>
      {({ chains }) => (
        <ul className="chains">
          {chains
            .filter(({ length, broken }) => length > 0 || broken)
            .map((chain) => (
              <Chain key={chain.chain} state={chain} />
            ))}
        </ul>
      )}
    </Loaded>
  );
}

function standingOf({ broken, verified, length }: ChainState): keyof typeof LOOKS {
  if (broken) return 'broken';
  return verified < length ? 'verifying' : 'sound';
}

function Chain({ state }: { state: ChainState }): ReactNode {
  const { chain, writer, length, verified, pruned = 0, head, broken } = state;
  const { Icon, tone, verdict } = LOOKS[standingOf(state)];
  return (
    <li className="card" data-tone={tone}>
      <Icon aria-hidden />
      <div>
        <strong>
          Chain {chain} {verdict}
        </strong>
        {broken ? (
          <p role="alert">
            <Text>{`Receipt ${broken.sequence}: ${broken.problem}`}</Text>. Run{' '}
            <code>sallyport receipts verify</code>.
          </p>
        ) : (
          <p className="muted small truncate">
            {Math.max(verified - pruned, 0).toLocaleString()} of {(length - pruned).toLocaleString()} receipts
            verified
            {pruned > 0 && `, ${pruned.toLocaleString()} pruned`} · {writer}
          </p>
        )}
      </div>
      <code className="muted chain-head" title={head}>
        head {head?.slice(0, 12)}
      </code>
    </li>
  );
}
