import { Telegram, TelegramError } from 'telegraf';
import { messageOf } from '../../wire/errors.js';
import type { TelegramSettings } from './settings.js';

export type BotApi = <Method extends Parameters<Telegram['callApi']>[0]>(
  method: Method,
  payload: Parameters<typeof Telegram.prototype.callApi<Method>>[1],
  timeoutMs?: number,
) => ReturnType<typeof Telegram.prototype.callApi<Method>>;

type CallOptions = Parameters<Telegram['callApi']>[2];

const TIMEOUT_MS = 15_000;

/** A failed call. Unlike telegraf's own errors, it holds neither the token nor what was sent. */
export class BotApiError extends Error {
  /** Absent when no answer came from the Bot API. */
  readonly status?: number;
  readonly retryAfterMs?: number;
  readonly movedTo?: number;

  constructor(method: string, error: unknown, token: string) {
    super(`${method} failed: ${messageOf(error).replaceAll(token, '[bot token]')}`);
    if (!(error instanceof TelegramError)) return;
    const { retry_after: seconds, migrate_to_chat_id: movedTo } = error.parameters ?? {};
    this.status = error.code;
    this.retryAfterMs = seconds === undefined ? undefined : seconds * 1000;
    this.movedTo = movedTo;
  }
}

/** Whether Telegram refuses this very request, as opposed to the bot, the chat or the moment. */
export function isRefusal(error: unknown): error is BotApiError {
  if (!(error instanceof BotApiError) || error.movedTo !== undefined) return false;
  return (
    error.status === 413 ||
    (error.status === 400 && !/chat not found|rights to send text/i.test(error.message))
  );
}

export function connect({ token, apiRoot }: TelegramSettings, stop?: AbortSignal): BotApi {
  const telegram = new Telegram(token, { apiRoot });
  return async (method, payload, timeoutMs = TIMEOUT_MS) => {
    // `AbortSignal.any` would keep every call's signal alive for as long as `stop` lives.
    const call = new AbortController();
    const abort = (): void => call.abort();
    const timer = setTimeout(abort, timeoutMs);
    stop?.addEventListener('abort', abort);
    try {
      stop?.throwIfAborted();
      return await telegram.callApi(method, payload, { signal: call.signal } as CallOptions);
    } catch (error) {
      throw new BotApiError(method, call.signal.aborted ? 'no answer in time' : error, token);
    } finally {
      clearTimeout(timer);
      stop?.removeEventListener('abort', abort);
    }
  };
}
