// Hands OpenCode's tool calls to fr's hooks. All the decisions are fr's.
import { execFile } from "node:child_process"

const EDIT_TOOLS = ["edit", "write", "multiedit", "patch", "apply_patch"]
const TIMEOUT_MS = 20_000

// Resolves to the reason for a denial, or to nothing. A hook that can't run denies nothing.
function hook(name, event) {
  return new Promise((resolve) => {
    const child = execFile("fr", ["hook", name, "--harness", "opencode"], { timeout: TIMEOUT_MS }, (error, stdout) => {
      if (error) console.error(`fr hook ${name} did not run: ${error.message}`)
      resolve(error || !stdout.trim() ? undefined : JSON.parse(stdout).reason)
    })
    child.stdin.on("error", () => {}) // the callback reports why fr stopped reading
    child.stdin.end(JSON.stringify(event))
  })
}

export const FrPlugin = async ({ directory }) => {
  // Older releases give a call's arguments only before it runs.
  const pending = new Map()
  const eventOf = (input, args) => ({ session_id: input.sessionID, cwd: directory, tool_name: input.tool, tool_input: args })

  return {
    "tool.execute.before": async (input, output) => {
      const guards = EDIT_TOOLS.includes(input.tool) ? ["edit-gate"] : input.tool === "bash" ? ["bash-guard", "push-guard"] : []
      for (const guard of guards) {
        const reason = await hook(guard, eventOf(input, output.args))
        if (reason) throw new Error(reason)
      }
      if (input.tool === "bash" || input.tool === "skill") pending.set(input.callID, output.args)
    },

    "tool.execute.after": async (input) => {
      const args = input.args ?? pending.get(input.callID)
      pending.delete(input.callID)
      if (input.tool === "bash") await hook("session-bind", eventOf(input, args))
      if (input.tool === "skill") await hook("sentinel", eventOf(input, args))
    },

    event: async ({ event }) => {
      if (event.type === "session.deleted") await hook("session-unbind", { session_id: event.properties?.info?.id, cwd: directory })
    },
  }
}
