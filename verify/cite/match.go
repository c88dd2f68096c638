package cite

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/docket/docket/record"
)

// An Agreement says how a stated value stands to the recorded one.
type Agreement int

// The agreements.
const (
	Differs Agreement = iota
	Equal
	Rounded // to two or more significant digits
)

// Match compares a link's text with a record's value. The text may end in the
// record's own unit. Only numbers are rounded: "1.10" is not the version 1.1.
func Match(stated string, value record.Value, unit string) Agreement {
	text := plain(stated)
	if value.IsNumber() {
		// A unit such as "0" or "e3" must not turn one number into another.
		if _, bare := parseDecimal(text); !bare && strings.IndexAny(unit, "0123456789.,") != 0 {
			text = strings.TrimSpace(strings.TrimSuffix(text, unit))
		}
		return matchNumber(text, string(value))
	}
	if value != "" && record.Text(text) == value {
		return Equal
	}
	if parsed, err := record.ParseValue([]byte(text)); err == nil && parsed.Equal(value) {
		return Equal
	}
	return Differs
}

// A decimal is ±digits × 10^place. Its digits keep their trailing zeros, which
// say how precise it claims to be, and zero has none.
type decimal struct {
	negative bool
	digits   string
	place    int
	whole    bool // written without a point or an exponent
}

var (
	numberPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([-+−]?)(\d*)(?:\.(\d+))?(?:[eE]([-+]?\d{1,6}))?$`)
	})
	// "1,234" is left out: half the world reads it as a little over one.
	groupedPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}(?:(?:,\d{3}){2,}|(?:,\d{3})+\.\d+)$`)
	})
)

func parseDecimal(text string) (d decimal, ok bool) {
	if strings.Contains(text, ",") && groupedPattern().MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	}
	parts := numberPattern().FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3] == "" {
		return decimal{}, false
	}
	sign, integer, fraction, exponent := parts[1], parts[2], parts[3], parts[4]
	power, _ := strconv.Atoi(exponent) // 0 if there is none
	return decimal{
		negative: sign == "-" || sign == "−",
		digits:   strings.TrimLeft(integer+fraction, "0"),
		place:    power - len(fraction),
		whole:    fraction == "" && exponent == "",
	}, true
}

// reduced returns the one spelling that equal numbers share.
func (d decimal) reduced() decimal {
	digits := strings.TrimRight(d.digits, "0")
	if digits == "" {
		return decimal{}
	}
	return decimal{negative: d.negative, digits: digits, place: d.place + len(d.digits) - len(digits)}
}

func matchNumber(statedText, exactText string) Agreement {
	stated, ok := parseDecimal(statedText)
	exact, exactOK := parseDecimal(exactText)
	if !ok || !exactOK {
		return Differs
	}
	exact = exact.reduced()
	if stated.reduced() == exact {
		return Equal
	}
	// The zeros that end a whole number may or may not be significant: 900 is
	// 903 to two digits and 899.6 to three.
	coarsest := stated.place
	if stated.whole {
		coarsest = stated.reduced().place
	}
	// A carry moves the last digit up a place: 0.996 to two digits is 1.0.
	for place := stated.place - 1; place <= coarsest; place++ {
		if len(stated.digits)-max(place-stated.place, 0) >= 2 && exact.roundsTo(stated.reduced(), place) {
			return Rounded
		}
	}
	return Differs
}

// roundsTo reports whether rounding d, which is reduced, at a place keeps two
// or more of its digits and gives want. A tie may go up or to the even digit.
func (d decimal) roundsTo(want decimal, place int) bool {
	keep := len(d.digits) - (place - d.place)
	if keep < 2 || keep >= len(d.digits) {
		return false
	}
	kept, dropped := d.digits[:keep], d.digits[keep:]
	gives := func(digits string) bool {
		return decimal{negative: d.negative, digits: digits, place: place}.reduced() == want
	}
	if dropped < "5" || dropped == "5" && kept[keep-1]%2 == 0 {
		if gives(kept) {
			return true
		}
	}
	up, _ := new(big.Int).SetString(kept, 10)
	return dropped >= "5" && gives(up.Add(up, big.NewInt(1)).String())
}
