# The real Claude Code, Codex and Gemini CLI, and ip to bring up loopback in their network namespace.
export DOCKET_TEST_CLIENTS=$CI_CACHE/clients
npm install --prefix "$DOCKET_TEST_CLIENTS" --silent --no-audit --no-fund --ignore-scripts \
	@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0
if ! command -v ip >/dev/null; then
	apt_install iproute2
fi
