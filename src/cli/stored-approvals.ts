import { loadConfig } from '../policy/config/load.js';
import { formatTime } from '../wire/time.js';
import { openCliStore } from './open-cli-store.js';

/** What the store knows of an open approval: everything but its arguments. */
export interface StoredApproval {
  action_id: string;
  tool: string;
  agent: string;
  args_hash: string;
  asked_at: string;
  expires_at: string;
  state: 'waiting' | 'expired';
}

export async function storedApprovals(configPath: string | undefined): Promise<StoredApproval[]> {
  const { store } = await openCliStore(loadConfig(configPath));
  const reading = store.read((view) =>
    view
      .pendingActionIds()
      .flatMap((actionId) => view.action(actionId) ?? [])
      .map(
        ({ binding, askedAtMs }): StoredApproval => ({
          action_id: binding.actionId,
          tool: binding.tool,
          agent: binding.agent,
          args_hash: binding.argsHash,
          asked_at: formatTime(askedAtMs),
          expires_at: formatTime(binding.expiresAtMs),
          state: view.nowMs < binding.expiresAtMs ? 'waiting' : 'expired',
        }),
      ),
  );
  return reading.finally(() => store.close());
}
