# Chromium, and what builds and drives the web page.
if ! command -v chromium >/dev/null; then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium
fi
npm ci --prefix internal/face/web --silent --no-audit --no-fund --ignore-scripts
