package world

import (
	"github.com/waygate/waygate/proto"
)

// FindAccount returns the account of a name or a UUID, or an error with the code NotFound. A name
// can pass to another account, so it takes the one that played last. serverDir is as for Players.
func (w *World) FindAccount(serverDir, player string) (Account, error) {
	accounts, err := w.Accounts(serverDir)
	if err != nil {
		return Account{}, err
	}
	account, ok := FindAccount(accounts, player)
	if !ok {
		return Account{}, proto.Errorf(proto.NotFound, "The server knows no player %.40q. list_players has the names, and the UUIDs, which work here too.", player)
	}
	return account, nil
}
