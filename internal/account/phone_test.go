package account_test

import (
	"regexp"
	"strings"
	"testing"

	"snapup/internal/account"
	"snapup/internal/platform/fault"
)

var spellings = []string{
	"13812345678", " 13812345678\n", "+8613812345678", " 8613812345678", "+86 138 1234 5678", "0086-138-1234-5678",
	"(+86) 138.1234.5678", "＋８６　１３８１２３４５６７８", "（+86）138－1234—5678",
	"\u202d138\u00a01234\u20115678\u202c",
}

var notMobiles = []string{
	"", " ", "+86", "1381234567", "138123456789", "12812345678", "+1 381 234 5678", "+852 9123 4567", "0571-88888888",
	"1381234567a", "138FLOWERS1", "13812345678,13912345678", "++8613812345678", "868613812345678", "١٣٨١٢٣٤٥٦٧٨",
	"13812345678\x00", "\xff13812345678", strings.Repeat("1", 10_000),
}

func TestPhonesAsPeopleTypeThem(t *testing.T) {
	for _, typed := range spellings {
		if phone, err := account.NormalizePhone("phone", typed); phone != "13812345678" {
			t.Errorf("%q gave %q, %v", typed, phone, err)
		}
	}
	for _, prefix := range []string{"162", "165", "167", "172", "190", "191", "192", "193", "195", "196", "197"} {
		if _, err := account.NormalizePhone("phone", prefix+"00001111"); err != nil {
			t.Errorf("prefix %s: %v", prefix, err)
		}
	}
	for _, typed := range notMobiles {
		phone, err := account.NormalizePhone("mobile", typed)
		if err == nil || !strings.HasPrefix(err.Error(), "mobile:") {
			t.Errorf("%q gave %q, %v", typed, phone, err)
		}
	}
}

func TestMaskPhone(t *testing.T) {
	for phone, want := range map[string]string{"13812345678": "138****5678", "12345": "*****", "": ""} {
		if got := account.MaskPhone(phone); got != want {
			t.Errorf("%q gave %q, want %q", phone, got, want)
		}
	}
}

func FuzzNormalizePhone(f *testing.F) {
	for _, seed := range append(spellings, notMobiles...) {
		f.Add(seed)
	}
	stored := regexp.MustCompile(`^1[0-9]{10}$`)
	f.Fuzz(func(t *testing.T, typed string) {
		phone, err := account.NormalizePhone("phone", typed)
		if err != nil {
			if phone != "" || fault.CodeOf(err) != fault.Invalid {
				t.Fatalf("refused with %q, %v", phone, err)
			}
			return
		}
		if again, _ := account.NormalizePhone("phone", "+86"+phone); !stored.MatchString(phone) || again != phone {
			t.Fatalf("gave %q, and then %q", phone, again)
		}
	})
}
