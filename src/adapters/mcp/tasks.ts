import type { GateClient } from '../../client/gate-client.js';
import type { Permitted } from '../../client/permit.js';
import type { JsonObject } from '../../wire/json.js';
import { at, textAt, withValue } from './json-path.js';
import { remember } from './link.js';
import { CODES, errorFor, idOf, type Message, messageFrom, versionOf } from './message.js';
import { admittedReply } from './results.js';

const UNKNOWN = 'Sallyport holds no permit for this task, so its result is withheld.';
const OUTCOMES = ['result', 'error'];

/** Calls whose result comes later, under a task's id. */
export interface Tasks {
  /** Whether this response is a task's handle. If so, the permit waits for the task's result. */
  adopt(permit: Permitted, request: Message, response: Message, definition?: JsonObject): boolean;
  /** Admits the response to `tasks/result`, of 2025-11-25. */
  admitResponse(taskId: string, response: Message): Promise<Message>;
  /** Admits the outcome within a task's state, of 2026-07-28. */
  admitState(state: JsonObject, taskId?: string): Promise<JsonObject>;
}

export function createTasks(gate: GateClient): Tasks {
  const tasks = new Map<
    string,
    { permit: Permitted; request: Message; definition?: JsonObject; reply?: Promise<Message> }
  >();

  async function admitResponse(taskId: string, response: Message): Promise<Message> {
    const task = tasks.get(taskId);
    if (!task) return errorFor(idOf(response), CODES.refused, UNKNOWN);
    // The gate takes a result once, and a client may fetch it many times.
    task.reply ??= admittedReply(gate, task.permit, task.request, response, task.definition);
    return withValue(await task.reply, ['id'], idOf(response));
  }

  return {
    admitResponse,
    adopt(permit, request, response, definition) {
      const taskId = versionOf(request)
        ? at(response, 'result', 'resultType') === 'task' && textAt(response, 'result', 'taskId')
        : at(request, 'params', 'task') && textAt(response, 'result', 'task', 'taskId');
      if (taskId) remember(tasks, taskId, { permit, request, definition });
      return Boolean(taskId);
    },
    async admitState(state, taskId = textAt(state, 'taskId') ?? '') {
      const part = OUTCOMES.find((key) => state.get(key));
      if (!part) return state;
      const reply = await admitResponse(taskId, messageFrom({ [part]: state.get(part) }));
      const admitted = OUTCOMES.reduce((copy, key) => withValue(copy, [key], reply.get(key)), state);
      return part === 'result' && reply.has('error') ? admitted.set('status', 'failed') : admitted;
    },
  };
}
