package plain

import (
	"fmt"
	"strings"
)

// FirstFew joins the first five items, and says how many more of the total there are.
func FirstFew(items []string, total int) string {
	shown := items[:min(5, len(items))]
	if total > len(shown) {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), total-len(shown))
	}
	return strings.Join(shown, ", ")
}
