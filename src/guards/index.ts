/** `sallyport/guards`: a check that needs no gate, and the types of a user's own guard. */
export { checkTaint, type TaintAnswer, type TaintQuestion } from './check-taint.js';
export type { ExactNumber, GuardModule, ModuleAnswer, ModuleCall, ProbeModule } from './module-contract.js';
