// Package demo provides the data of `snapup dev`: a made-up neighbourhood, its pictures, and crowds of made-up buyers
// for its sales.
package demo

import (
	"embed"
	"encoding/json"
	"io/fs"
	"maps"
	"strings"

	"snapup/internal/account"
)

var (
	//go:embed neighbourhood.json
	neighbourhoodJSON []byte
	//go:embed pictures
	pictures embed.FS
)

// Pictures are the icons of the default shop types and the demo's drawings, by their paths under /imgs/.
func Pictures() fs.FS {
	// Sub fails only for an invalid name.
	root, _ := fs.Sub(pictures, "pictures")
	return root
}

// fields are part of a request's JSON body, and are sent to the API unchanged.
type fields map[string]any

func (f fields) with(more fields) fields {
	maps.Copy(more, f)
	return more
}

// plan is the content of neighbourhood.json. It refers to a shop by the name of its first picture, and to a person by
// their key.
type plan struct {
	People []struct {
		Key, Phone, NickName, Icon, Introduce string
		Role                                  account.Role
		Shops, Follows                        []string
	}
	Shops []struct {
		Pictures []string
		Fields   fields
	}
	Vouchers []struct {
		Shop           string
		AlsoAt, Buyers []string
		// ValidForDays is 0 for a voucher that does not expire.
		ValidForDays int
		Fields       fields
	}
	Sales []plannedSale
	Posts []plannedPost
}

type plannedSale struct {
	Shop                               string
	OpensInMinutes, Hours, Stock, Sold int
	Fields                             fields
}

type plannedPost struct {
	By, Shop, Title, Content string
	Pictures, Likes          []string
	Comments                 []struct {
		By, Content string
		// Answers makes this comment a reply to the previous one.
		Answers bool
	}
}

var neighbourhood = func() (p plan) {
	if err := json.Unmarshal(neighbourhoodJSON, &p); err != nil {
		// The file is embedded, so this is a mistake in the source.
		panic(err)
	}
	return p
}()

func picturePaths(names ...string) string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = "/imgs/demo/" + name + ".svg"
	}
	return strings.Join(paths, ",")
}
