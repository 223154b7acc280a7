package hubstore

// These are the keys of TokenBucket. The front writes them, and the embedded hub keeps a copy to repair them from.
const (
	// TokensKey holds the TokenIndex.
	TokensKey = "all"
	// TokenPrefix and a token's SHA-256 make the key of that token's record.
	TokenPrefix = "token."
)

// TokensChanged is the subject that tells the fronts to read TokenBucket again.
const TokensChanged = "wg.tokens"

// TokenIndex lists the tokens that are valid, oldest first.
type TokenIndex struct {
	Tokens []TokenEntry `json:"tokens"`
}

// TokenEntry is one token of a TokenIndex.
type TokenEntry struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}
