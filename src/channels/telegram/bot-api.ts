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
/**
 * Telegram also answers 400 when the chat is closed to the bot, in words that it does not document. So a
 * 400 is final only if it names a fault of the message: its size, text, markup or buttons, or that it is gone.
 */
const ABOUT_THE_MESSAGE =
  /too.(long|big|large)|empty|UTF-8|entit(y|ies)|button|markup|not.modified|to edit not found|can't be edited|MESSAGE_(ID_INVALID|EDIT_TIME|AUTHOR)/i;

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
  if (!(error instanceof BotApiError)) return false;
  return error.status === 413 || (error.status === 400 && ABOUT_THE_MESSAGE.test(error.message));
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
