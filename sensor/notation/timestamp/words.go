package timestamp

import "strings"

// months maps the names of months, full and shortened, in English, German,
// Dutch, French, Spanish, Portuguese, Italian and the Nordic languages.
var months = func() map[string]int32 {
	byName := map[string]int32{}
	for i, names := range [...]string{
		"jan january januar jän jänner januari janv janvier ene enero janeiro gen gennaio",
		"feb february februar februari févr fevr février febrero fev fevereiro febbraio",
		"mar march mär mrz märz mrt maart mars marzo março marts",
		"apr april avr avril abr abril aprile",
		"may mai mei mayo maio mag maggio maj",
		"jun june juni juin junio junho giu giugno",
		"jul july juli juil juillet julio julho lug luglio",
		"aug august augustus augusti août aout ago agosto",
		"sep sept september septembre septiembre set setembro settembre",
		"oct october okt oktober octobre octubre out outubro ott ottobre",
		"nov november novembre noviembre novembro",
		"dec december dez dezember déc décembre dic diciembre dezembro dicembre des desember",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = int32(i + 1)
		}
	}
	return byName
}()

// fillers are the words in a time that add nothing to its numbers.
var fillers = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`t h hrs uhr kl klo ore at of de st nd rd th 年 月 日
		mon tue tues wed thu thur thurs fri sat sun monday tuesday wednesday thursday friday saturday sunday`) {
		set[word] = true
	}
	return set
}()
