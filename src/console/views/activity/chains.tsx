import { useMutation } from '@tanstack/react-query';
import { ShieldCheck, ShieldEllipsis, ShieldX } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import type { ChainReport, ChainState, ShownReceipt } from '../../../wire/inspection/receipts.js';
import { post, queryClient } from '../../api/client.js';
import { useGet } from '../../api/queries.js';
import { Button } from '../../components/button.js';
import { Loaded } from '../../components/layout.js';
import { Text } from '../../components/text.js';
import { Time } from '../../components/time.js';
import { toast } from '../../components/toast.js';

const VERIFYING_POLL_MS = 1000;
/** The chains are polled, because tampering sends no event and the gate verifies only while it is asked. */
const RESTING_POLL_MS = 10_000;
const LOOKS = {
  sound: { Icon: ShieldCheck, tone: 'consumed', words: 'is intact' },
  verifying: { Icon: ShieldEllipsis, tone: 'neutral', words: 'is being verified' },
  broken: { Icon: ShieldX, tone: 'denied', words: 'is broken' },
};

interface ChainsProps {
  /** The receipts on the page. If one of them failed its check, its chain is shown as broken. */
  shown: ShownReceipt[];
  /** Called when a break is found, and after the operator has asked for a new pass. */
  onChange: () => void;
}

export function Chains({ shown, onChange }: ChainsProps): ReactNode {
  const query = useGet<ChainReport>(
    '/operator/chain',
    {},
    {
      refetchInterval: ({ state }) =>
        state.data?.chains.some((chain) => statusOf(chain) === 'verifying')
          ? VERIFYING_POLL_MS
          : RESTING_POLL_MS,
    },
  );
  const verify = useMutation({
    mutationFn: () => post<ChainReport>('/operator/chain/verify'),
    onSuccess(report) {
      queryClient.setQueryData(['/operator/chain', {}], report);
      onChange();
    },
    onError: (error) => toast(error.message, 'error'),
  });
  const breaks = query.data?.chains.flatMap(({ broken }) => broken?.problem ?? []).join();
  useEffect(() => {
    if (!breaks) return;
    onChange();
  }, [breaks, onChange]);
  return (
    <Loaded query={query}>
      {({ chains }) => (
        <ul className="chains">
          {chains
            .filter(({ length, broken }) => length > 0 || broken)
            .map((chain) => (
              <Chain
                key={chain.chain}
                state={{ ...chain, broken: chain.broken ?? breakAmong(shown, chain) }}
                onVerify={() => verify.mutate()}
              />
            ))}
        </ul>
      )}
    </Loaded>
  );
}

function breakAmong(shown: ShownReceipt[], { chain }: ChainState): ChainState['broken'] {
  const first = shown.findLast((receipt) => receipt.chain === chain && receipt.fault);
  return first?.fault && { sequence: first.sequence, problem: first.fault.problem };
}

function statusOf({ broken, verified, length }: ChainState): keyof typeof LOOKS {
  if (broken) return 'broken';
  return verified < length ? 'verifying' : 'sound';
}

function Chain({ state, onVerify }: { state: ChainState; onVerify: () => void }): ReactNode {
  const { chain, writer, length, verified, verified_at, pruned = 0, head, broken } = state;
  const { Icon, tone, words } = LOOKS[statusOf(state)];
  return (
    <li className="card" data-tone={tone}>
      <Icon aria-hidden />
      <div>
        <strong>
          Chain {chain} {words}
        </strong>
        {broken ? (
          <p role="alert">
            <Text>{broken.problem.replace(/^r/, 'R')}</Text>. Run <code>sallyport receipts verify</code>.
          </p>
        ) : (
          <p className="muted small truncate">
            {Math.max(verified - pruned, 0).toLocaleString()} of {(length - pruned).toLocaleString()} receipts
            verified
            {pruned > 0 && `, ${pruned.toLocaleString()} pruned`} · {writer}
          </p>
        )}
        {verified_at && (
          <p className="muted small">
            {broken ? 'Last found intact' : 'Whole chain last verified'} <Time at={verified_at} />
          </p>
        )}
      </div>
      <code className="muted chain-head" title={head}>
        head {head?.slice(0, 12)}
      </code>
      <Button size="small" onClick={onVerify}>
        Verify now
      </Button>
    </li>
  );
}
