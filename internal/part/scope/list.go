package scope

import "github.com/docket/docket/internal/store/ledger"

// A Standing is the latest version of a scope, and how its work stands.
type Standing struct {
	*Declaration
	Placed  int `json:"placed"`
	Waiting int `json:"waiting"` // open corrective passes
}

// A Listing is every scope, by name.
type Listing struct {
	Scopes []Standing `json:"scopes"`
	Pair
}

// NoScopes returns the listing of a ledger that has none.
func NoScopes() *Listing { return &Listing{[]Standing{}, Limits()} }

// List returns every scope that the trust accepts.
func List(v *ledger.View, trust Trust) (*Listing, error) {
	books, err := allBooks(shelf{v, trust})
	if err != nil {
		return nil, err
	}
	listing := NoScopes()
	for _, b := range books {
		listing.Scopes = append(listing.Scopes, Standing{b.latest(), len(b.placements), len(b.waiting())})
	}
	return listing, nil
}

func allBooks(v shelf) ([]*book, error) {
	scopes, err := allScopes(v)
	books := make([]*book, len(scopes))
	for i, versions := range scopes {
		if books[i], err = readBook(v, versions[0].Token.String()); err != nil {
			return nil, err
		}
	}
	return books, err
}

// booksNamed returns the book of one scope or, given "", those of all, of which
// there must be some.
func booksNamed(v shelf, name string) ([]*book, error) {
	if name != "" {
		b, err := readBook(v, name)
		if err != nil {
			return nil, err
		}
		return []*book{b}, nil
	}
	books, err := allBooks(v)
	if err == nil && len(books) == 0 {
		err = Undeclared("")
	}
	return books, err
}
