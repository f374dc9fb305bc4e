import type { GateClient } from '../../client/gate-client.js';
import { obtainPermit } from '../../client/permit.js';
import { SallyportError } from '../../wire/errors.js';
import { visible } from '../../wire/visible.js';
import { newActionId, recallAction, rememberAction } from './action-ids.js';
import type { CallEvent, HookEvent, Host, PromptEvent, ResultEvent } from './events.js';

interface Exchange {
  host: Host;
  client: GateClient;
  signal: AbortSignal;
}

/** Sends an event to the gate, and returns the reply for the host. */
export function answerEvent(event: HookEvent, exchange: Exchange): Promise<object> {
  if (event.kind === 'prompt') return answerPrompt(event, exchange);
  return event.kind === 'call' ? answerCall(event, exchange) : answerResult(event, exchange);
}

/** The reply that blocks an event which the gate could not judge. */
export function refuseEvent(event: HookEvent, host: Host, cause: string): object {
  if (event.kind === 'prompt') return host.refusePrompt({ reason: `Sallyport held this prompt: ${cause}` });
  if (event.kind === 'call') return host.refuseCall({ reason: `Sallyport blocked this call: ${cause}` });
  return host.replaceResult(
    { reason: `The tool ran, but Sallyport could not check its output: ${cause}` },
    event,
  );
}

async function answerPrompt(event: PromptEvent, { host, client, signal }: Exchange): Promise<object> {
  const { session, text, untrustedText } = event;
  await client.input(client.runId ?? session, text, { untrustedText, signal });
  return host.proceed;
}

async function answerCall(event: CallEvent, { host, client, signal }: Exchange): Promise<object> {
  const { tool, args, cwd, server, session } = event;
  const ids = { action_id: newActionId(event), run_id: client.runId ?? session };
  let isApproved = false;
  // Only a person can turn a pending ask into a permit.
  const onPending = (): void => {
    isApproved = true;
  };
  // A host shows its hook one call at a time.
  const call = { ...ids, tool, args, cwd, server, batch: [tool] };
  const outcome = await obtainPermit(client, call, { signal, onPending });
  if (outcome.status === 'pending') throw new SallyportError('unavailable', 'nobody has decided');
  if (outcome.status === 'refused')
    return host.refuseCall({ reason: outcome.message, terminates: outcome.terminate });

  const rewritten = outcome.rewrittenArgs;
  const reply = host.allowCall({ isApproved, rewritten }, event);
  if (!reply) {
    await client.complete(outcome, 'failed', { signal });
    throw new SallyportError(
      'conflict',
      'the policy rewrites its arguments in a way that this host cannot apply',
    );
  }
  rememberAction({ ...event, args: rewritten ?? args }, outcome.actionId);
  return reply;
}

async function answerResult(event: ResultEvent, { host, client, signal }: Exchange): Promise<object> {
  const { action_id: actionId, binding_hash: bindingHash } = await client.poll(recallAction(event), {
    signal,
  });
  if (!actionId || !bindingHash)
    throw new SallyportError('not_found', 'the gate gave no permit for this call');
  const action = { actionId, bindingHash };
  const { content, isError } = event;
  const { verdict, exactContent, findings, terminate } = await client
    .result(action, content, { isError, signal })
    .finally(() => client.complete(action, isError ? 'failed' : 'succeeded', { signal }));
  if (verdict === 'allow') return {};

  // A finding's reason may quote the very text that the model must not see.
  const guards = visible(findings.map(({ guard }) => guard).join(', '));
  const reason = `The tool ran, but Sallyport objects to its output (${guards})`;
  const redacted = verdict === 'redact' ? exactContent : undefined;
  return host.replaceResult({ reason, redacted, terminates: terminate }, event);
}
