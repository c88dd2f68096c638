# The committed bundle is what its source builds, and the page works in Chromium.
cd internal/face/web
committed=$(git hash-object static/page.min.js)
npm run --silent build
[ "$(git hash-object static/page.min.js)" = "$committed" ] || { echo "static/page.min.js was out of date: commit what 'npm run build' makes in internal/face/web"; exit 1; }
npm test --silent
