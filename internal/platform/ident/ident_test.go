package ident_test

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"snapup/internal/platform/ident"
)

func TestAnIDIsDecimalInEveryForm(t *testing.T) {
	t.Parallel()
	checkForms[ident.User](t)
	checkForms[ident.Voucher](t)
	checkForms[ident.Order](t)
}

func checkForms[ID interface {
	~int64
	fmt.Stringer
	encoding.BinaryMarshaler
}, Pointer interface {
	*ID
	encoding.BinaryUnmarshaler
}](t *testing.T) {
	t.Helper()
	const want = "9223372036854775807"
	id := ID(math.MaxInt64)
	binary, _ := id.MarshalBinary()
	inJSON, _ := json.Marshal(id)
	if id.String() != want || string(binary) != want || string(inJSON) != want {
		t.Errorf("%T is %s as text, %s in binary and %s in JSON, want %s", id, id, binary, inJSON, want)
	}
	var read ID
	if err := Pointer(&read).UnmarshalBinary(binary); err != nil || read != id {
		t.Errorf("%T was read back as %d, %v", id, read, err)
	}
	for _, bad := range []string{"", "1.5", "seven", want + "0"} {
		if err := Pointer(&read).UnmarshalBinary([]byte(bad)); err == nil || read != id {
			t.Errorf("reading %q into a %T gave %d, %v", bad, id, read, err)
		}
	}
}
