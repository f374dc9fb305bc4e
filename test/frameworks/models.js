/** Each framework's mock model. It proposes the calls of each turn, `[name, args]`, and then says "Done". */
const idOf = (index) => `call_${index}`;

export async function aiSdkModel(turns) {
  const { convertArrayToReadableStream, MockLanguageModelV3 } = await import('ai/test');
  const usage = { inputTokens: {}, outputTokens: {} };
  const left = [...turns];
  const next = () => {
    const calls = left.shift()?.map(([toolName, args], index) => ({
      type: 'tool-call',
      toolCallId: idOf(index),
      toolName,
      input: JSON.stringify(args),
    }));
    return { calls, finishReason: { unified: calls ? 'tool-calls' : 'stop' }, usage };
  };
  return new MockLanguageModelV3({
    async doGenerate() {
      const { calls, ...end } = next();
      return { content: calls ?? [{ type: 'text', text: 'Done' }], warnings: [], ...end };
    },
    async doStream() {
      const { calls = [], ...end } = next();
      return { stream: convertArrayToReadableStream([...calls, { type: 'finish', ...end }]) };
    },
  });
}

export async function langChainModel(turns) {
  const { fakeModel } = await import('@langchain/core/testing');
  const { AIMessage } = await import('langchain');
  const model = fakeModel();
  for (const calls of turns)
    model.respond(
      new AIMessage({
        content: '',
        tool_calls: calls.map(([name, args], index) => ({ name, args, id: idOf(index) })),
      }),
    );
  return model.respond(new AIMessage('Done'));
}

export async function openAiModel(turns) {
  const { setTracingDisabled } = await import('@openai/agents');
  const { assistantMessage, functionCall, ScriptedModel } = await import('@openai/agents/testing');
  setTracingDisabled(true);
  // This SDK refuses a call id that it has seen in an earlier turn.
  const steps = turns.map((calls, turn) =>
    calls.map(([name, args], index) => functionCall(name, args, { callId: idOf(turn * 10 + index) })),
  );
  return new ScriptedModel([...steps, [assistantMessage('Done')]]);
}
