import { useQuery } from '@tanstack/react-query';
import { CircleSlash } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Answer } from '../../../wire/answer.js';
import { actionPath } from '../../api/address.js';
import { get } from '../../api/client.js';
import { Button } from '../../components/button.js';
import { Empty } from '../../components/states.js';
import { Text } from '../../components/text.js';
import { actionRoute } from './decisions.js';

/** Stands where a call was that ended while it was being read, so that no other slides under the hand. */
export function Departed({ actionId, onNext }: { actionId: string; onNext: () => void }): ReactNode {
  const { data } = useQuery({
    queryKey: ['departed', actionId],
    queryFn: () => get<Answer>(actionRoute(actionId)),
  });
  return (
    <div className="card inbox-vacant" role="status">
      <Empty icon={CircleSlash} title="This call has left the list">
        <div className="stack">
          <Text>{data ? `It is ${data.state}: ${data.reason}` : ' '}</Text>
          <div className="row">
            <Link className="button" href={actionPath(actionId)}>
              Inspect
            </Link>
            <Button onClick={onNext}>
              Next call <kbd aria-hidden>j</kbd>
            </Button>
          </div>
        </div>
      </Empty>
    </div>
  );
}
