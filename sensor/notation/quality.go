package notation

import (
	"slices"
	"strconv"
	"strings"
)

// Quality is what a quality code or a result's status says of its value.
type Quality uint8

// The qualities.
const (
	// UnknownQuality is that of no code, of a word that is not known, and of
	// numbers such as 0 and 1, which are good at one source and bad at the next.
	UnknownQuality Quality = iota
	GoodQuality
	BadQuality
)

// QualityCodes judges the codes of one source: a column of a file, or an input's messages.
// It remembers whether the source uses the codes of classic OPC or of OPC UA. The zero value is ready.
type QualityCodes struct {
	ClassicOPC bool `json:"classic_opc"`
	// unifiedOPC only makes 0 good instead of unknown, so it need not be stored.
	unifiedOPC bool
}

const (
	opcGood, opcOverridden, opcLastGood = 192, 216, 255
	// uaUncertain is the lowest of OPC UA's status codes that are not good, and uaSubcode the unit of its good ones.
	uaUncertain, uaSubcode = 1 << 30, 1 << 16
)

// opcFailures are classic OPC's not connected, device, sensor and link failure, and out of service.
var opcFailures = []int64{8, 12, 16, 24, 28}

// Judge reads a word, true or false, or a decimal or hexadecimal number. Once a source
// has sent OPC's 192, every number that is not good in OPC is bad.
func (q *QualityCodes) Judge(code string) Quality {
	code = strings.TrimSpace(code)
	if code == "" || code[0] > '9' {
		return judgeWords(code)
	}
	digits, base := strings.TrimSuffix(code, ".0"), 10
	if len(code) > 2 && strings.EqualFold(code[:2], "0x") {
		digits, base = code[2:], 16
	}
	switch number, err := strconv.ParseInt(digits, base, 64); {
	case err != nil:
		return UnknownQuality
	case number >= uaUncertain || number <= -uaUncertain: // some sources print them signed
		q.unifiedOPC = true
		return BadQuality
	case number%uaSubcode >= opcGood && number%uaSubcode <= opcLastGood: // historians add their own bits above
		q.ClassicOPC = q.ClassicOPC || number%uaSubcode == opcGood || number == opcOverridden
		return GoodQuality
	case q.ClassicOPC || slices.Contains(opcFailures, number):
		return BadQuality
	case number >= uaSubcode && number%uaSubcode == 0 || number == 0 && (base == 16 || q.unifiedOPC):
		q.unifiedOPC = true
		return GoodQuality
	}
	return UnknownQuality
}

var (
	// Each of these may begin a longer code, as in BadSensorFailure.
	goodBeginnings = strings.Split("good,statusgood,the operation succeeded,ok (,valid,válid,accept,approv,authori,verif,prelim,provisional,"+
		"gültig,gueltig,freigegeben,akzept,acept,aprob,aprov,approuv,accett,geldig,goedgekeurd,definitiv,définitif", ",")
	badBeginnings = strings.Split("bad,statusbad,uncertain,statusuncertain,questionable,doubtful,suspect,fault,fail,error,comm fail,comm err,comm loss,"+
		"commfail,comm_,communication,not conn,notconn,not good,not ok,no data,i/o,timeout,scan timeout,out of serv,stale,offline,disconn,"+
		"schlecht,unsicher,gestört,störung,fehler,mauvais,incertain,défaut,erreur,dudos,fallo,cattiv,slecht,storing", ",")
	goodWords = strings.Fields("ok true pass passed final historical normal gut bon bonne bueno buena buono buona bom boa goed held censored complete completed reported released correct correcte corrected")
	badWords  = strings.Fields("false err nok comm malo mala ruim")
	// withdrawals begin the words for a result that must not be used.
	withdrawals = strings.Split("void,cancel,reject,invalid,withdrawn,deleted,discard,do not use,unusable,exclude,supersed,retract,not valid,not accept,incorrect,"+
		"ungültig,ungueltig,verworfen,abgelehnt,storniert,rejet,refus,annul,anulad,rechaz,inválid,rejeit,respint,scartat,non valid,ongeldig,afgekeurd", ",")
)

func judgeWords(code string) Quality {
	code = strings.ToLower(code)
	switch {
	case begins(code, withdrawals) || begins(code, badBeginnings) || slices.Contains(badWords, code):
		return BadQuality
	case slices.Contains(goodWords, code) || begins(code, goodBeginnings):
		return GoodQuality
	}
	return UnknownQuality
}

func begins(text string, beginnings []string) bool {
	return slices.ContainsFunc(beginnings, func(b string) bool { return strings.HasPrefix(text, b) })
}

// Withdraws reports whether a result's status is a word such as void, rejected, cancelled or invalid.
// Each of these is also a BadQuality.
func Withdraws(status string) bool {
	return begins(strings.ToLower(strings.TrimSpace(status)), withdrawals)
}
