// Package demo is a made-up neighbourhood, its pictures, and a crowd to send at its sales.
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
	root, _ := fs.Sub(pictures, "pictures") // a valid name
	return root
}

// fields go to the API as they are.
type fields map[string]any

func (f fields) with(more fields) fields {
	maps.Copy(more, f)
	return more
}

// In the plan a shop goes by the name of its first picture, and a person by their key.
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
		Shop   string
		Buyers []string
		Fields fields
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
		// Answers makes it a reply to the comment before.
		Answers bool
	}
}

var neighbourhood = func() (p plan) {
	if err := json.Unmarshal(neighbourhoodJSON, &p); err != nil {
		panic(err) // a wrong embedded file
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
