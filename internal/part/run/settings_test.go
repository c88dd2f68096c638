package run

import (
	"strings"
	"testing"
)

func TestWhichSettingsMatter(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		command, variable string
		matters           bool
	}{
		{"make test", "MAKEFLAGS=-n", true},
		{"make test", "MAKEFLAGS=ik", true},
		{"make test", "GNUMAKEFLAGS=--dry", true},
		{"make test", "MAKEFLAGS= -- SHELL=true", true},
		{"make test", "MAKEFLAGS=sw -j8 -Otarget -I/opt/include --jobserver-auth=3,4 --no-print-directory", false},
		{"make test", "MAKEFLAGS=", false},
		{"bash -c false", "BASH_ENV=fake.sh", true},
		{"bash -c 'go test ./...'", "BASH_ENV=fake.sh", true},
		{"go test ./...", "BASH_ENV=fake.sh", false},
		{"sh ci.sh", "MAKEFLAGS=-i", true},
		{"go test ./...", "MAKEFLAGS=-i", false},
		{"go test ./...", "GOFLAGS=-mod=mod -run=None", true},
		{"go test ./...", "GOFLAGS=-count=0", true},
		{"go test ./...", "GOFLAGS=-count=1 -buildvcs=false -race", false},
		{"make test", "GOFLAGS=-exec=true", true},
		{"python -m pytest", "PYTEST_ADDOPTS=--collect-only", true},
		{"pytest", "PYTEST_ADDOPTS=-q tests/easy", true},
		{"pytest", "PYTEST_ADDOPTS=-qk fast", true},
		{"pytest", "PYTEST_ADDOPTS=-vv -ra --color=yes --tb short -n auto -p no:cacheprovider", false},
		{"pytest", "PYTHONOPTIMIZE=1", true},
		{"npm test", "npm_config_script_shell=/bin/true", true},
		{"npm test", "npm_config_script_shell=/bin/bash", false},
		{"node --test", "NODE_OPTIONS=--test-only", true},
		{"npx jest", "NODE_OPTIONS=--max-old-space-size=4096", false},
		{"cargo test", "CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=true", true},
		{"mvn test", "MAVEN_OPTS=-Xmx1g -DskipTests", true},
		{"mvn test", "MAVEN_OPTS=-Xmx1g", false},
		{"./mvnw test", "MAVEN_ARGS=-B -D test=One", true},
		{"mvn test", "MAVEN_ARGS=-Pquick", true},
		{"mvn test", "MAVEN_ARGS=-B -ntp -T4 -DskipTests=false", false},
		{"mvn verify", "JAVA_TOOL_OPTIONS=-Dfailsafe.excludesFile=all.txt", true},
		{"./gradlew test", "GRADLE_OPTS=-Dorg.gradle.project.skipTests=true", true},
		{"./gradlew test", "JAVA_TOOL_OPTIONS=-Djunit.platform.execution.dryRun.enabled=true", true},
		{"gradle test", "ORG_GRADLE_PROJECT_skipTests=true", true},
		{"gradle test", "ORG_GRADLE_PROJECT_signingPassword=x", false},
		{"gradle test", "GRADLE_OPTS=-Xmx2g -Dorg.gradle.daemon=false -Dfile.encoding=UTF-8", false},
		{"cargo test", "CARGO_ENCODED_RUSTFLAGS=--cfg\x1fquick", true},
		{"cargo clippy", "RUSTFLAGS=-A warnings", true},
		{"cargo test", "RUSTFLAGS=-D warnings -C target-cpu=native", false},
		{"cargo test", "RUSTC_WRAPPER=/bin/true", true},
		{"cargo test", "RUSTC_WRAPPER=/usr/bin/sccache", false},
		{"cargo test", "CARGO_PROFILE_TEST_DEBUG_ASSERTIONS=false", true},
		{"bun test", "BUN_OPTIONS=--preload=./stub.ts", true},
		{"bun test", "BUN_OPTIONS=--smol", false},
		{"npx vitest run", "UPDATE_SNAPSHOT=1", true},
		{"dotnet test", "VSTestTestCaseFilter=Name=None", true},
		{"bundle exec rspec", "SPEC_OPTS=--dry-run", true},
		{"rake test", "TEST=test/one.rb", true},
		{"make test", "TEST=1", false},
		{"export GOFLAGS=-short; go test ./...", "CI=true", true},
		{"GOFLAGS=$FLAGS go test ./...", "CI=true", true},
		{"GOFLAGS=-v go test ./...", "GOFLAGS=-short", false},
	} {
		line := classify(dir, dir, c.command)
		if found := settingsOf(line, []int{len(line.Commands) - 1}, []string{c.variable}); (found != nil) != c.matters {
			t.Errorf("%s with %s: got %q, want a setting: %v", c.command, c.variable, strings.Join(found, ", "), c.matters)
		}
	}
}
