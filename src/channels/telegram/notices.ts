import type { ActionEvent, GateEvent } from '../../machines/events.js';
import { ALLOWANCE_WINDOW_MS, createAllowance } from './allowance.js';
import { pause } from './backoff.js';
import { type Bot, say } from './bot.js';
import { containmentLine } from './commands/contain.js';
import { type Line, line } from './text.js';

/** Half of what Telegram lets a bot send to a group, so that notices never use up the room for prompts. */
const NOTICES_A_MINUTE = 10;
/** The chat knows of these already, and they deny every call. */
const HALTS = ['freeze', 'containment'];
const MOST_HELD = 30;
const MOST_REMEMBERED = 10_000;

/** Tells the chat of denials that the gate made itself, of what a guard contains, and of reported outcomes. */
export function createNotifier(bot: Bot): (event: GateEvent) => void {
  const allowance = createAllowance(bot.clock);
  /** When each denial was last told, oldest first. */
  const toldAtMs = new Map<string, number>();
  let held = { count: 0, headings: [] as Line[] };

  function isNews({ agent, tool }: ActionEvent, cause: string): boolean {
    const key = JSON.stringify([agent, tool, cause]);
    const nowMs = bot.clock();
    for (const [told, atMs] of toldAtMs) {
      if (nowMs - atMs < bot.settings.notifyWindowMs && toldAtMs.size < MOST_REMEMBERED) break;
      toldAtMs.delete(told);
    }
    if (toldAtMs.has(key)) return false;
    toldAtMs.set(key, nowMs);
    return true;
  }

  function notify(heading: Line, ...details: Line[]): void {
    if (allowance('notices', NOTICES_A_MINUTE)) say(bot, 'notice', [heading, ...details]);
    else hold(heading);
  }

  function hold(heading: Line): void {
    held.count += 1;
    if (held.count <= MOST_HELD) held.headings.push(heading);
    if (held.count === 1) void pause(ALLOWANCE_WINDOW_MS, bot.stop).then(summarise);
  }

  function summarise(): void {
    say(bot, 'notice', [
      `[tool-gate] ${held.count} more in the last minute. The receipts have them all.`,
      ...held.headings,
    ]);
    held = { count: 0, headings: [] };
  }

  return (event) => {
    if (event.type === 'change' && event.containment?.origin) {
      const { kind, id } = event.containment;
      notify(
        line`[tool-gate] CONTAINED ${kind} ${id}`,
        containmentLine(event.containment),
        '/release lifts it.',
      );
    }
    if (event.type !== 'action') return;
    const { tool, agent, denial, outcome } = event;
    const { notifyDenials, notifyOutcomes } = bot.settings;
    if (denial && notifyDenials && !HALTS.includes(denial.cause) && isNews(event, denial.cause))
      notify(
        line`[tool-gate] DENIED ${tool} (agent: ${agent})`,
        line`reason: ${denial.reason}`,
        line`args sha256: ${denial.argsHash}`,
      );
    if (outcome && (notifyOutcomes === 'all' || notifyOutcomes === outcome.status))
      notify(
        outcome.status === 'failed'
          ? line`[tool-gate] ${tool} FAILED (agent: ${agent})`
          : line`[tool-gate] ${tool} SUCCEEDED (agent: ${agent})`,
        line`action: ${event.actionId}`,
        ...(outcome.resultHash ? [line`result sha256: ${outcome.resultHash}`] : []),
      );
  };
}
