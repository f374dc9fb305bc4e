import type { Route } from './route.js';
import { pending, showAction } from './routes/approvals.js';
import { ask } from './routes/ask.js';
import { contain, listContained, release } from './routes/containment.js';
import { approve, deny } from './routes/decisions.js';
import { events } from './routes/events.js';
import { freeze, unfreeze } from './routes/freeze.js';
import { endGrant, issueGrant, listGrants } from './routes/grants.js';
import { guardTimings } from './routes/guard-timings.js';
import { health, readiness } from './routes/health.js';
import {
  actionHistory,
  chain,
  counts,
  listActions,
  listReceipts,
  listRuns,
  showRun,
  trend,
  verifyChains,
} from './routes/inspection.js';
import { jwks } from './routes/jwks.js';
import { machine } from './routes/machine.js';
import { metrics } from './routes/metrics.js';
import { openApi } from './routes/openapi.js';
import { complete, consume, revoke } from './routes/permits.js';
import { listRules, tryCall } from './routes/playground.js';
import { poll } from './routes/poll.js';
import { reload } from './routes/reload.js';
import { result } from './routes/result.js';
import { endRun, runInput } from './routes/runs.js';
import { issueSignInCode, showSession, signIn, signOut } from './routes/session.js';
import { status } from './routes/status.js';
import { tools } from './routes/tools.js';

/** Everything that the server answers, in the order of the OpenAPI document. */
export const ROUTES: Route[] = [
  ask,
  poll,
  consume,
  revoke,
  complete,
  result,
  runInput,
  endRun,
  tools,
  pending,
  showAction,
  approve,
  deny,
  status,
  guardTimings,
  freeze,
  unfreeze,
  listContained,
  contain,
  release,
  listGrants,
  issueGrant,
  endGrant,
  reload,
  machine,
  listActions,
  actionHistory,
  counts,
  trend,
  listRuns,
  showRun,
  listReceipts,
  chain,
  verifyChains,
  tryCall,
  listRules,
  events,
  showSession,
  signIn,
  signOut,
  issueSignInCode,
  jwks,
  health,
  readiness,
  metrics,
  openApi,
];
