package hub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/hub/filestore"
	"github.com/waygate/waygate/internal/wire"
)

var (
	tokensSubject      = "$KV." + hubstore.TokenBucket.Name + "." + hubstore.TokensKey
	tokenSubjectPrefix = "$KV." + hubstore.TokenBucket.Name + "." + hubstore.TokenPrefix
)

// noTokens is an empty list of tokens, as the front stores it. A front that finds a list,
// even an empty one, requires a token from every caller.
const noTokens = `{"v":1,"tokens":[]}`

// tokensCopy is one revision of the front's list of tokens, which is a hubstore.TokenIndex.
type tokensCopy struct {
	Revision hubstore.Revision `json:"revision"`
	List     []byte            `json:"list"`
	// Records has the tokens' own records, by digest. A record never changes, so any copy of one is right.
	Records map[string][]byte `json:"records,omitempty"`
}

// recordsOf returns the entries of a list of tokens whose records are under keys of their own. It returns
// nil for a version 1 list, which has no such records.
func recordsOf(list []byte) []hubstore.TokenEntry {
	var index hubstore.TokenIndex
	if !errors.Is(wire.DecodeVersioned(list, 1, &index), wire.ErrNewer) || json.Unmarshal(list, &index) != nil {
		return nil
	}
	return index.Tokens
}

// copyTokenRecords returns the records that a list names. It reads only those that are not known.
func copyTokenRecords(ctx context.Context, js jetstream.JetStream, stream jetstream.Stream, list []byte, known map[string][]byte) (map[string][]byte, error) {
	records := map[string][]byte{}
	for _, token := range recordsOf(list) {
		if record, ok := known[token.SHA256]; ok {
			records[token.SHA256] = record
			continue
		}
		msg, err := hubstore.LastMessage(ctx, js, stream, tokenSubjectPrefix+token.SHA256)
		if err == nil {
			records[token.SHA256] = msg.Data
		} else if !errors.Is(err, jetstream.ErrMsgNotFound) { // The front reports a record that is missing.
			return nil, err
		}
	}
	return records, nil
}

// tokenScan is what the files of the tokens' bucket hold. Its Records may have some that its List does not name.
type tokenScan struct {
	tokensCopy
	// unbrokenTo is the last sequence of the run of whole records that starts with the list.
	// A later list can have been lost only after it.
	unbrokenTo uint64
}

func (t *tokenScan) add(record filestore.Record) {
	if record.Deleted {
		return
	}
	if string(record.Subject) == tokensSubject {
		t.Revision, t.List, t.unbrokenTo = hubstore.Revision{Number: record.Seq, Time: record.Time}, slices.Clone(record.Body), record.Seq
	} else if record.Seq == t.unbrokenTo+1 {
		t.unbrokenTo++
	}
	if digest, ok := strings.CutPrefix(string(record.Subject), tokenSubjectPrefix); ok {
		if t.Records == nil {
			t.Records = map[string][]byte{}
		}
		t.Records[digest] = slices.Clone(record.Body)
	}
}

const newTokensFix = "Make new ones with `waygate token create NAME --role ROLE`, and run `waygate accept-loss`. Or stop Waygate, and run `waygate restore FILE` with a backup."

// tokenDamage returns the damage to the tokens' bucket. Its repair keeps the newest list of tokens, or else
// writes an empty one. An earlier list would revive revoked tokens, and with no list at all the front would
// require no token.
func (s streamScan) tokenDamage(copied tokensCopy, required bool) []damage {
	newest, hasCopy := s.newestTokens, copied.List != nil
	tornTail := len(s.gaps) > 0 && s.gaps[len(s.gaps)-1].Before.IsZero()
	newestIsThere := newest.List != nil && !tornTail && newest.unbrokenTo >= max(s.knownSeq, s.lastSeq) && !newest.Revision.Before(copied.Revision)
	neverUsed := !hasCopy && newest.List == nil && len(s.gaps) == 0 && s.lastSeq >= s.knownSeq
	onlyInCopy := slices.ContainsFunc(recordsOf(newest.List), func(token hubstore.TokenEntry) bool {
		return newest.Records[token.SHA256] == nil && copied.Records[token.SHA256] != nil
	})
	// If the bucket was written after the checkpoint, a lost record may be newer than the copy.
	copyIsNewest := hasCopy && max(copied.Revision.Number, s.was.LastSeq) >= max(s.knownSeq, s.lastSeq) && !grewSince(s.was.Blocks, s.blocks)
	switch {
	case newestIsThere && len(s.gaps) == 0 && !onlyInCopy, neverUsed && !required:
		return nil
	case newestIsThere:
		return []damage{s.rewriteTokens(newest.List, copied, "The tokens' file was damaged, and is written anew.")}
	case copyIsNewest:
		return []damage{s.rewriteTokens(copied.List, copied, "The tokens' file was damaged, and is written anew from the hub's copy.")}
	default:
		all := s.rewriteTokens([]byte(noTokens), copied, "")
		all.StorageProblem = lost(s.Name, "Storage has lost the tokens (KV_tokens). None of them works, and HTTP clients still need one.", newTokensFix)
		return []damage{all}
	}
}

// rewriteTokens returns the damage whose repair replaces the bucket's content with a list and its records.
// It is reported with detail, unless one of the records is neither in the files nor in the copy.
func (s streamScan) rewriteTokens(list []byte, copied tokensCopy, detail string) damage {
	var records []filestore.Record
	add := func(subject string, body []byte) {
		sequence := max(s.lastSeq, s.knownSeq, copied.Revision.Number) + uint64(len(records)) + 1
		records = append(records, filestore.Record{Seq: sequence, Time: time.Now(), Subject: []byte(subject), Body: body})
	}
	found := map[string][]byte{}
	maps.Copy(found, copied.Records)
	maps.Copy(found, s.newestTokens.Records)
	var missing []string
	for _, token := range recordsOf(list) {
		if record, ok := found[token.SHA256]; ok {
			add(tokenSubjectPrefix+token.SHA256, record)
		} else {
			missing = append(missing, token.Name)
		}
	}
	add(tokensSubject, list)

	problem := repaired(s.Name, detail)
	if len(missing) > 0 {
		problem = lost(s.Name, fmt.Sprintf("Storage has lost these tokens (KV_tokens): %.500s.", strings.Join(missing, ", ")), newTokensFix)
	}
	return damage{problem, func() error {
		if err := s.Clear(); err != nil {
			return err
		}
		return s.Append(records...)
	}}
}

// HasHadTokens reports whether a token was ever made in dataDir, as far as any of its files shows.
func HasHadTokens(dataDir string) bool {
	was, _ := loadCheckpoint(dataDir) // A checkpoint that cannot be read counts as empty.
	stream := streamFiles(dataDir, hubstore.TokenBucket.Stream())
	blocks, err := stream.Blocks()
	index, _ := stream.ReadIndex() // An index that cannot be read counts as empty.
	return datadir.TokensRequired(dataDir) || was.Tokens.List != nil || err != nil || totalSize(blocks) > 0 || index.LastSeq > 0
}

// KeepClosed makes a restored folder require tokens, even if its archive had none, which it reports. No
// server may have the store open.
func KeepClosed(dataDir string) (hadNone bool, err error) {
	stream := streamFiles(dataDir, hubstore.TokenBucket.Stream())
	blocks, err := stream.Blocks()
	if hadNone = err == nil && HasStore(dataDir) && totalSize(blocks) == 0; hadNone {
		err = stream.Append(filestore.Record{Seq: 1, Time: time.Now(), Subject: []byte(tokensSubject), Body: []byte(noTokens)})
	}
	return hadNone, errors.Join(err, datadir.RequireTokens(dataDir))
}
