// A scripted model on loopback, in the wire formats of the agent programs.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

const strings = (value) => (typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(strings));
const sse = (events) =>
  events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join("");

/** A move is one of: { shell }, { write, text }, { ask }, { say }, { output }, { tool, input }, { status, error, headers }. */
const DIALECTS = {
  "/v1/messages": {
    results: ({ messages }) =>
      messages.flatMap(({ content }) => [content].flat()).filter(({ type }) => type === "tool_result"),
    answer(move, id, { model }) {
      const [name, input] =
        (move.shell && ["Bash", { command: move.shell }]) ||
        (move.write && ["Write", { file_path: move.write, content: move.text }]) ||
        (move.ask && ["AskUserQuestion", { questions: [{ question: move.ask }] }]) ||
        (move.output && ["StructuredOutput", move.output]) ||
        (move.tool && [move.tool, move.input]) ||
        [];
      const [content_block, delta] = name
        ? [
            { type: "tool_use", id: `toolu_${id}`, name, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(input) },
          ]
        : [
            { type: "text", text: "" },
            { type: "text_delta", text: move.say },
          ];
      return [
        {
          type: "message_start",
          message: {
            id: `msg_${id}`,
            type: "message",
            role: "assistant",
            model,
            content: [],
            usage: { input_tokens: 1000, output_tokens: 1 },
          },
        },
        { type: "content_block_start", index: 0, content_block },
        { type: "content_block_delta", index: 0, delta },
        { type: "content_block_stop", index: 0 },
        {
          type: "message_delta",
          delta: { stop_reason: name ? "tool_use" : "end_turn" },
          usage: { output_tokens: 100 },
        },
        { type: "message_stop" },
      ];
    },
  },
  "/responses": {
    results: ({ input }) => input.filter(({ type }) => type?.endsWith("call_output")),
    answer(move, id, { model, tools = [] }) {
      const isOpenCode = tools.some((tool) => tool.name === "bash");
      const call_id = `call_${id}`;
      const patch = `*** Begin Patch\n*** Add File: ${move.write}\n+${move.text?.trimEnd()}\n*** End Patch`;
      const [name, input] =
        (move.shell && isOpenCode && ["bash", { command: move.shell, description: "A command" }]) ||
        (move.shell && ["exec_command", { cmd: move.shell }]) ||
        (move.write && ["apply_patch", patch]) ||
        (move.ask && ["request_user_input_async", { questions: [{ title: move.ask }] }]) ||
        [];
      // Most models get no direct tools, and call them from JavaScript.
      const coded = !move.ask && !isOpenCode && !tools.some((tool) => tool.name === "exec_command");
      const item =
        (!name && {
          type: "message",
          role: "assistant",
          content: [{ type: "output_text", text: move.say ?? JSON.stringify(move.output) }],
        }) ||
        (coded && {
          type: "custom_tool_call",
          call_id,
          name: "exec",
          input: `text(JSON.stringify(await tools.${name}(${JSON.stringify(input)})))`,
        }) ||
        (move.write
          ? { type: "custom_tool_call", call_id, name, input }
          : { type: "function_call", call_id, name, arguments: JSON.stringify(input) });
      const usage = {
        input_tokens: 1000,
        input_tokens_details: { cached_tokens: 400 },
        output_tokens: 100,
        total_tokens: 1100,
      };
      const whole = { ...item, id: `item_${id}`, status: "completed" };
      const said = name ? [] : [{ type: "response.output_text.delta", item_id: whole.id, delta: item.content[0].text }];
      return [
        { type: "response.created", response: { id, created_at: 1, model } },
        { type: "response.output_item.added", output_index: 0, item: name ? whole : { ...whole, content: [] } },
        ...said,
        { type: "response.output_item.done", output_index: 0, item: whole },
        { type: "response.completed", response: { id, usage } },
      ];
    },
  },
  "/v1/chat/completions": {
    results: ({ messages }) => messages.filter(({ role }) => role === "tool"),
    answer(move, id, { model, tools = [] }) {
      const isOpenCode = tools.some((tool) => tool.function.name === "bash");
      const shell = { command: move.shell, description: "A command" };
      const [name, input] =
        (move.shell && (isOpenCode ? ["bash", shell] : ["run_shell_command", { ...shell, is_background: false }])) ||
        (move.write && isOpenCode && ["write", { filePath: move.write, content: move.text }]) ||
        (move.write && [
          "run_shell_command",
          { command: `printf %s '${move.text}' > ${move.write}`, is_background: false },
        ]) ||
        [];
      const call = {
        index: 0,
        id: `call_${id}`,
        type: "function",
        function: { name, arguments: JSON.stringify(input) },
      };
      const delta =
        name && tools.length > 0
          ? { tool_calls: [call] }
          : { content: move.say ?? JSON.stringify(move.output ?? "A title") };
      const chunk = (choice) => ({
        id,
        object: "chat.completion.chunk",
        created: 1,
        model,
        choices: [{ index: 0, ...choice }],
      });
      const usage = { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 1100 };
      return [
        chunk({ delta: { role: "assistant", ...delta } }),
        { ...chunk({ delta: {}, finish_reason: delta.tool_calls ? "tool_calls" : "stop" }), usage },
      ];
    },
  },
  ":streamGenerateContent": {
    // With a Google login, the request and its answer are each wrapped once more.
    results: ({ request, contents = request.contents }) =>
      contents.flatMap(({ parts }) => parts).filter((part) => part.functionResponse),
    answer(move, _, { request }) {
      const functionCall =
        (move.shell && { name: "run_shell_command", args: { command: move.shell } }) ||
        (move.write && { name: "write_file", args: { file_path: move.write, content: move.text } });
      const content = {
        role: "model",
        parts: [functionCall ? { functionCall } : { text: move.say ?? JSON.stringify(move.output) }],
      };
      const response = {
        candidates: [{ content, finishReason: "STOP" }],
        usageMetadata: { promptTokenCount: 1000, candidatesTokenCount: 100 },
      };
      return [request ? { response } : response];
    },
  },
};

/** `script` gives the moves of one conversation from its role, card and prompt. The last move repeats. */
export function scriptedModel(script) {
  const turns = [];
  async function answer(request, response) {
    const [path, dialect] = Object.entries(DIALECTS).find(([part]) => request.url.includes(part)) ?? [];
    if (!dialect || request.method !== "POST") return response.writeHead(404).end();
    const isPacked = request.headers["content-encoding"] === "zstd";
    const bytes = await buffer(request);
    const body = JSON.parse(isPacked ? execFileSync("zstd", ["-dc"], { input: bytes }) : bytes);
    const prompt = strings(body).find((text) => text.includes("# You are the ")) ?? strings(body).join("\n");
    const results = dialect.results(body).map((result) => strings(result).join(" "));
    const turn = {
      path,
      model: body.model,
      prompt,
      results,
      texts: strings(body),
      headers: request.headers,
      authorization: request.headers.authorization,
      role: /# You are the (\w+)/.exec(prompt)?.[1],
      card: /# The card: (\S+)/.exec(prompt)?.[1],
      atMs: Date.now(),
    };
    turns.push(turn);
    const moves = await script(turn);
    const move = moves[results.length] ?? moves.at(-1);
    if (move.status)
      return response
        .writeHead(move.status, { "content-type": "application/json", ...move.headers })
        .end(JSON.stringify({ type: "error", error: move.error }));
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .end(sse(dialect.answer(move, `r${turns.length}`, body)));
  }
  return { turns, answer };
}

export async function modelServer(script) {
  const { turns, answer } = scriptedModel(script);
  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, turns, close: () => server.close().closeAllConnections() };
}
