package discover

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"softsensor/sensor/notation"
	"softsensor/sensor/payload"
	"softsensor/sensor/payload/document"
)

// Keys by which home-made and unlisted formats commonly name a sample's parts.
var (
	idKeys     = []string{"id", "name", "tag", "tagName", "full_addr", "key"}
	timeKey    = regexp.MustCompile(`(?i)^(t|ts|time|date|datetime|received_at)$|timestamp$`)
	qualityKey = regexp.MustCompile(`(?i)^(q|qc|qual|valid|is_?valid|validity)$|^quality|quality$|^status(_?code)?$`)
	// otherKeys hold numbers that are no measurement.
	otherKeys = []string{"seq", "metadata", "rxInfo", "txInfo", "rx_metadata", "deviceInfo", "ApiVersion", "CollectionId", "fPort", "f_port", "fCnt", "f_cnt",
		"sourcePicoseconds", "serverPicoseconds"}
	isoTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d`)
)

func among(keys []string, key string) bool {
	return slices.ContainsFunc(keys, func(k string) bool { return strings.EqualFold(k, key) })
}

// samples proposes the numbers in an object, or in each object of an array, at a path.
func (g *guess) samples(samples gjson.Result, path string) {
	for _, sample := range samples.Array() {
		if !sample.IsObject() {
			continue
		}
		base, id := payload.Source{SamplesPath: path, TimePath: timePath(sample), QualityPath: qualityPath(sample)}, ""
		for key, value := range sample.All() {
			if among(idKeys, key.Str) && id == "" && value.Type != gjson.JSON && (value.Type == gjson.String || samples.IsArray()) {
				id = document.Clip(value.String())
				base.Where = map[string]string{gjson.Escape(key.Str): id}
			}
		}
		g.members(sample, "", "", base, id)
	}
}

func hasAny(sample gjson.Result, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return sample.Get(path).Exists() && !sample.Get(path).IsObject() })
}

// timePath finds a time, by its key or its look, that the decoder would not find by itself.
func timePath(sample gjson.Result) string {
	if hasAny(sample, payload.MessageTime) {
		return ""
	}
	for key, value := range sample.All() {
		if value.Type != gjson.JSON && (timeKey.MatchString(key.Str) || isoTime.MatchString(value.Str)) {
			return gjson.Escape(key.Str)
		}
	}
	return ""
}

// qualityPath does the same for a quality, of which it takes only a code whose meaning is plain.
func qualityPath(sample gjson.Result) string {
	if hasAny(sample, payload.MessageQuality) {
		return ""
	}
	plain := func(code gjson.Result) bool {
		return code.Type != gjson.JSON && new(notation.QualityCodes).Judge(code.String()) != notation.UnknownQuality
	}
	for key, value := range sample.All() {
		if !qualityKey.MatchString(key.Str) || strings.EqualFold(key.Str, "status") { // the decoder knows when that is the value's
			continue
		}
		if plain(value) {
			return gjson.Escape(key.Str)
		}
		for part, code := range value.All() {
			if part.Str != "" && plain(code) {
				return gjson.Escape(key.Str) + "." + gjson.Escape(part.Str)
			}
		}
	}
	return ""
}

// members proposes the numbers in an object. Each is named after the last key on its path that says what it is.
func (g *guess) members(object gjson.Result, prefix, subject string, base payload.Source, id string) {
	for key, value := range object.All() {
		path, subject := prefix+gjson.Escape(key.Str), subject
		if !among(payload.ValueKeys, key.Str) {
			subject = "_" + key.Str
		}
		switch {
		case key.Str == "" || len(path) >= document.MaxText || timeKey.MatchString(key.Str) || qualityKey.MatchString(key.Str) || among(idKeys, key.Str) || among(otherKeys, key.Str):
		case value.IsObject():
			g.members(value, path+".", subject, base, id)
		case value.IsArray() && value.Get("0").IsObject():
			if base.SamplesPath == "" {
				g.samples(value, path)
			}
		case isNumber(value):
			source := base
			if path != "value" {
				source.ValuePath = path
			}
			g.add(id+subject, source)
		}
	}
}
