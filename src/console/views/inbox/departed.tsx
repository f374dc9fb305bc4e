import { CircleSlash } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { actionPath } from '../../api/address.js';
import { Button } from '../../components/button.js';
import { Empty, Loaded } from '../../components/states.js';
import { Text } from '../../components/text.js';
import { type Call, useCall } from './decisions.js';

export function fateOf({ state, reason, note }: Call): string {
  return `It is ${state}: ${reason}${note && !reason.includes(note) ? ` (${note})` : ''}`;
}

/** Stands in the place of a selected call that does not wait, so that no other slides under the hand. */
export function Departed({ actionId, onNext }: { actionId: string; onNext: () => void }): ReactNode {
  return (
    <div className="card inbox-vacant" role="status">
      <Loaded query={useCall(actionId)}>
        {(call) => (
          <Empty icon={CircleSlash} title="This call has left the list">
            <div className="stack">
              <Text>{fateOf(call)}</Text>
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
        )}
      </Loaded>
    </div>
  );
}
