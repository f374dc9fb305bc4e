import { existsSync } from 'node:fs';
import { jsonArray, printLines } from '../cli/output.js';
import { DEFAULT_FILES, loadConfig } from '../policy/config/load.js';
import { SallyportError } from '../wire/errors.js';
import { visible } from '../wire/visible.js';
import { DraftcatRowSchema, SECRET_VARIABLE, verificationOf } from './draftcat.js';
import type { Row } from './files.js';
import { conformTo } from './files.js';

interface RowCheck {
  line: number;
  receipt_id: string;
  verification: string;
}

/** Prints a verdict a row, as draftcat does, and says whether every row was read and is `ok`. */
export async function verifyDraftcat(
  rows: AsyncIterable<Row>,
  { config, json }: { config?: string; json?: boolean },
): Promise<boolean> {
  const secret = findSecret(config);
  let isAllOk = false;

  async function* checks(): AsyncGenerator<RowCheck> {
    let failures = 0;
    for await (const row of rows) {
      const receipt = conformTo(DraftcatRowSchema, row, 'a draftcat receipt');
      const verification = verificationOf(receipt, secret);
      if (verification !== 'ok') failures += 1;
      yield { line: row.line, receipt_id: receipt.receipt_id, verification };
    }
    isAllOk = failures === 0;
  }

  await printLines(json ? jsonArray(checks(), (check) => check) : describe(checks()));
  return isAllOk;
}

async function* describe(checks: AsyncIterable<RowCheck>): AsyncGenerator<string> {
  for await (const { line, receipt_id, verification } of checks) {
    yield `${verification.padEnd(9)} line=${line} receipt=${visible(receipt_id)}`;
  }
}

function findSecret(config: string | undefined): string {
  const hasConfig = config !== undefined || DEFAULT_FILES.some((file) => existsSync(file));
  const secret = process.env[SECRET_VARIABLE] || (hasConfig && loadConfig(config).env[SECRET_VARIABLE]);
  if (secret) return secret;
  throw new SallyportError('bad_input', `${SECRET_VARIABLE} is not set, and rows in draftcat's form need it`);
}
