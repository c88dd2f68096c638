# All Python, JavaScript and TypeScript.
PATH=$DOCKET_TEST_PYTHON/bin:$PWD/.ci/lint/node_modules/.bin:$PATH
git ls-files -z '*.py' | xargs -0 ruff check
git ls-files -z '*.py' | xargs -0 ruff format --check
git ls-files -z '*.py' ':!sdk/python/tests/test_*' ':!sdk/python/tests/conftest.py' | xargs -0 mypy
git ls-files -z '*.js' '*.mjs' '*.ts' ':!*.min.js' | xargs -0 eslint --config .ci/lint/eslint.config.js --max-warnings 0
git ls-files -z '*tsconfig.json' | xargs -0 -n 1 tsc --noEmit --project

if git grep -n '"resolved"' -- '*package-lock.json'; then
	echo "a lock file names a registry; set omit-lockfile-registry-resolved=true in the .npmrc beside it"
	exit 1
fi
