import { competeForBot } from './lease.js';
import { type BotOptions, type RunningBot, runBot } from './run-bot.js';

/** A bot that runs only while this replica holds the lease. Each start takes up what the last holder left. */
export function runSharedBot(options: BotOptions): RunningBot {
  let { settings } = options;
  let running: RunningBot | undefined;
  let changed = Promise.resolve();

  function follow(isHeld: boolean): void {
    changed = changed.then(async () => {
      await running?.close();
      running = isHeld ? runBot({ ...options, settings }) : undefined;
    });
  }

  const lease = competeForBot(options, follow);
  return {
    replaceSettings(next) {
      settings = next;
      running?.replaceSettings(next);
    },
    async close() {
      const stopped = lease.stop();
      follow(false);
      await Promise.all([stopped, changed]);
      await lease.drop();
    },
  };
}
