import { SIGN_IN_CODE_MS } from '../wire/choices.js';
import { formatDuration } from '../wire/duration.js';
import type { SignInCode } from '../wire/operating.js';
import { visible } from '../wire/visible.js';

/** The code is in the fragment, which a browser sends to no server, so no proxy logs it. */
export function signInLink(gateUrl: string, { code }: SignInCode): string {
  return new URL(`/console#code=${code}`, gateUrl).href;
}

export function describeSignIn(gateUrl: string, issued: SignInCode): string {
  const terms = `The link works once, within ${formatDuration(SIGN_IN_CODE_MS)}`;
  return `Open the console as ${visible(issued.operator)}. ${terms}:\n\n  ${signInLink(gateUrl, issued)}\n`;
}
