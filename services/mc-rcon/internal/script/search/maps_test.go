package search_test

// The tests of game versions also run render_map. Its package imports this one, so only an
// external test can link it in.
import _ "github.com/waygate/waygate/services/mc-rcon/internal/script/maps" // It registers its script.
