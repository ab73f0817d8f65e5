// Hands OpenCode's tool calls to fr's hooks. All the decisions are fr's.
import { execFile, spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import { homedir } from "node:os"
import { basename } from "node:path"
import { fileURLToPath } from "node:url"

// "guarding" leaves commands on the host. "routing" sends them to the container, and "launching" does so for `fr run`.
const PURPOSE = "guarding"
const ROUTES = PURPOSE !== "guarding"
const EDIT_TOOLS = ["edit", "write", "multiedit", "patch", "apply_patch"]
const READ_TOOLS = ["read", "grep", "glob"]
const TIMEOUT_MS = 20_000

const beside = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url))
const argsOf = (name) => ["hook", name, "--harness", "opencode", ...(ROUTES ? ["--route"] : [])]

// Resolves to the hook's answer. One that can't run denies its step only where commands are routed.
function hook(name, event) {
  return new Promise((resolve) => {
    const child = execFile("fr", argsOf(name), { timeout: TIMEOUT_MS }, (error, stdout) => {
      if (!error) return resolve(JSON.parse(stdout.trim() || "{}"))
      const reason = `fr hook ${name} did not run: ${error.message}`
      console.error(reason)
      resolve(ROUTES ? { reason } : {})
    })
    child.stdin.on("error", () => {}) // the callback reports why fr stopped reading
    child.stdin.end(JSON.stringify(event))
  })
}

// OpenCode exits without waiting for a pipe to be written.
const lastHook = (name, event) => spawnSync("fr", argsOf(name), { input: JSON.stringify(event), timeout: TIMEOUT_MS })

// The user's own rules come last, and so still win.
function allowWorktrees(config) {
  const permission = (config.permission ??= {})
  const rules = permission.external_directory ?? {}
  if (typeof permission !== "object" || typeof rules !== "object" || permission["*"] === "deny") return
  permission.external_directory = { [`${homedir()}/.cache/fr/worktrees/*`]: "allow", ...rules }
}

export const FrPlugin = async ({ directory }) => {
  // Older releases give a call's arguments only before it runs.
  const pending = new Map()
  const parents = new Map()
  const started = new Map()
  const whereabouts = new Map()
  let settings = {}

  const topOf = (id) => (parents.has(id) ? topOf(parents.get(id)) : id)
  const eventOf = (id, more) => ({ session_id: topOf(id), agent_id: parents.has(id) ? id : "", cwd: directory, ...more })
  const toolEvent = (input, args) => eventOf(input.sessionID, { tool_name: input.tool, tool_input: args })
  const listen = (id, answer) => answer.hookSpecificOutput && whereabouts.set(topOf(id), answer.hookSpecificOutput.additionalContext)

  // No event says that a session has been resumed.
  function start(id) {
    const top = topOf(id)
    if (!started.has(top)) started.set(top, hook("session-start", eventOf(top)).then((answer) => listen(top, answer)))
    return started.get(top)
  }

  return {
    config: async (config) => {
      settings = config
      if (PURPOSE === "launching") config.skills = { ...config.skills, paths: [...(config.skills?.paths ?? []), beside("skills")] }
      else allowWorktrees(config)
      if (!ROUTES || basename(config.shell ?? "") === "fr-shell") return
      if (config.shell) process.env.FR_OPENCODE_SHELL = config.shell
      config.shell = beside("fr-shell")
    },

    "shell.env": async (input, output) => {
      if (input.sessionID) output.env.FR_OPENCODE_SESSION = topOf(input.sessionID)
    },

    "chat.message": async (input, output) => {
      await start(input.sessionID)
      await hook("agent-working", eventOf(input.sessionID, { prompt: output.parts?.find((part) => part.text)?.text }))
    },

    "experimental.chat.system.transform": async (input, output) => {
      const text = whereabouts.get(topOf(input.sessionID))
      if (text) output.system.push(text)
    },

    "tool.execute.before": async (input, output) => {
      const isCommand = input.tool === "bash"
      if (isCommand && ROUTES && !(basename(settings.shell ?? "") === "fr-shell" && existsSync(settings.shell))) {
        throw new Error("fr: OpenCode's shell is not fr's, so this command would run on the host; stop, and tell the operator.")
      }
      const reads = ROUTES && READ_TOOLS.includes(input.tool)
      const guard = EDIT_TOOLS.includes(input.tool) ? "edit-gate" : isCommand ? "before-command" : reads && "before-read"
      const { reason } = guard ? await hook(guard, toolEvent(input, output.args)) : {}
      if (reason) throw new Error(reason)
      if (PURPOSE !== "launching" && (isCommand || input.tool === "skill")) pending.set(input.callID, output.args)
    },

    "tool.execute.after": async (input) => {
      const args = input.args ?? pending.get(input.callID)
      if (!pending.delete(input.callID)) return
      listen(input.sessionID, await hook(input.tool === "bash" ? "session-bind" : "sentinel", toolEvent(input, args)))
    },

    event: async ({ event: { type, properties = {} } }) => {
      const { info, sessionID } = properties
      if (type === "session.created" && info?.parentID) parents.set(info.id, info.parentID)
      if (type === "session.deleted") lastHook("session-unbind", { session_id: info?.id, cwd: directory })
      if (type === "session.idle") await hook("agent-waiting", eventOf(sessionID))
      if (/^(permission|question)\.asked$/.test(type)) await hook("agent-waiting", eventOf(topOf(sessionID)))
      if (/^(permission|question)\.(replied|rejected)$/.test(type)) await hook("agent-working", eventOf(sessionID))
    },

    dispose: async () => {
      for (const id of started.keys()) lastHook("session-unbind", eventOf(id))
    },
  }
}
