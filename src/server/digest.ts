import type { GateEvent } from '../machines/events.js';
import type { ShownReceipt } from '../wire/inspection/receipts.js';
import type { Update } from '../wire/inspection/update.js';

const MOST_IDS = 100;

/** What has happened since the last update, in a size that no amount of traffic can grow. */
export class Digest {
  private readonly actionIds = new Set<string>();
  private readonly transitions = new Map<string, Update['transitions'][number]>();
  private readonly changed = new Set<string>();
  private overflowed = false;

  get isEmpty(): boolean {
    return this.actionIds.size + this.changed.size === 0 && !this.overflowed;
  }

  addEvent(happening: GateEvent): void {
    if (happening.type === 'gap') this.overflowed = true;
    if (happening.type === 'change') this.changed.add(happening.change);
    if (happening.type !== 'action') return;
    const { actionId, from, to, event } = happening;
    this.addAction(actionId);
    const key = `${from} ${event} ${to}`;
    this.transitions.set(key, { from, to, event, count: (this.transitions.get(key)?.count ?? 0) + 1 });
  }

  /** All that is known of another writer's work. */
  addReceipt({ action_id: actionId, decision }: ShownReceipt): void {
    if (actionId === undefined) this.changed.add(decision);
    else this.addAction(actionId);
  }

  /** Its contents, which it then forgets. */
  take(): Omit<Update, 'counts'> {
    const { actionIds, transitions, changed, overflowed } = this;
    const news = {
      action_ids: [...actionIds],
      transitions: [...transitions.values()],
      changed: [...changed],
      overflowed,
    };
    for (const collection of [actionIds, transitions, changed]) collection.clear();
    this.overflowed = false;
    return news;
  }

  private addAction(actionId: string): void {
    if (this.actionIds.size < MOST_IDS) this.actionIds.add(actionId);
    else this.overflowed ||= !this.actionIds.has(actionId);
  }
}
