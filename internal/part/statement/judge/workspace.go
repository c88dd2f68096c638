package judge

import (
	"path"
	"slices"
)

// In a workspace, nothing depends on what is under apps/. So an edit to one app does not make
// a run stale that was limited to another member, as "pnpm --filter crypto test" is.

var memberFolder = pattern(`(?:^|/)(apps|packages)/([^/]+)(?:/|$)`)

// memberOf returns the member of a workspace that a path is in, or "".
func memberOf(file string) (name string, isApp bool) {
	m := memberFolder().FindStringSubmatch(file)
	if m == nil {
		return "", false
	}
	return m[2], m[1] == "apps"
}

// membersOf returns the members that a run is limited to, or nil if it may cover any.
func (c *code) membersOf(r *run) (members []string) {
	if !r.Narrowed || r.isSpecialSuite() {
		return nil
	}
	for _, target := range r.Targets {
		name, _ := memberOf(target)
		// A package's name is taken for its folder's only if an edit has shown such a folder.
		if name == "" && slices.ContainsFunc(c.recent, func(edit change) bool { return edit.member == path.Base(target) }) {
			name = path.Base(target)
		}
		if name == "" {
			return nil
		}
		members = append(members, name)
	}
	return members
}

// isInOtherApp reports whether a change is to an app that is not one of some members.
func (edit change) isInOtherApp(members []string) bool {
	return edit.isApp && len(members) > 0 && !slices.Contains(members, edit.member)
}

// onlyOtherAppsChanged reports whether every change since a run is to an app that it does not cover.
func (c *code) onlyOtherAppsChanged(r *run) bool {
	count := c.changes - r.version[anyLanguage].n
	if count == 0 || count > len(c.recent) {
		return false
	}
	members := c.membersOf(r)
	return !slices.ContainsFunc(c.recent[len(c.recent)-count:], func(edit change) bool { return !edit.isInOtherApp(members) })
}
