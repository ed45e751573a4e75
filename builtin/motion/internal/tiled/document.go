package tiled

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gameserver/gameserver/builtin/motion/level"
)

// The types here hold a file of either form. Where the forms differ, a type has
// a field for each.

type document struct {
	XMLName     xml.Name   `json:"-"`
	Type        string     `json:"type" xml:"-"`
	Orientation string     `json:"orientation" xml:"orientation,attr"`
	Width       int        `json:"width" xml:"width,attr"`
	Height      int        `json:"height" xml:"height,attr"`
	TileWidth   float64    `json:"tilewidth" xml:"tilewidth,attr"`
	TileHeight  float64    `json:"tileheight" xml:"tileheight,attr"`
	Infinite    flag       `json:"infinite" xml:"infinite,attr"`
	Properties  properties `json:"properties" xml:"properties"`
	Tilesets    []*tileset `json:"tilesets" xml:"tileset"`
	Layers      []layer    `json:"layers" xml:",any"`
}

// flag is a boolean that JSON may also write as 0 or 1.
type flag bool

func (f *flag) UnmarshalJSON(data []byte) error {
	value, err := strconv.ParseBool(string(data))
	if *f = flag(value); err != nil && string(data) != "null" {
		return fmt.Errorf("expected true or false, found %.20s", data)
	}
	return nil
}

type layer struct {
	XMLName     xml.Name        `json:"-"`
	Type        string          `json:"type" xml:"-"`
	Name        string          `json:"name" xml:"name,attr"`
	Class       string          `json:"class" xml:"class,attr"`
	Width       int             `json:"width" xml:"width,attr"`
	Height      int             `json:"height" xml:"height,attr"`
	OffsetX     float64         `json:"offsetx" xml:"offsetx,attr"`
	OffsetY     float64         `json:"offsety" xml:"offsety,attr"`
	Properties  properties      `json:"properties" xml:"properties"`
	Encoding    string          `json:"encoding" xml:"-"`
	Compression string          `json:"compression" xml:"-"`
	JSONData    json.RawMessage `json:"data" xml:"-"`
	Chunks      []chunk         `json:"chunks" xml:"-"`
	XMLData     *xmlData        `json:"-" xml:"data"`
	Objects     []object        `json:"objects" xml:"object"`
	Layers      []layer         `json:"layers" xml:",any"`
}

type xmlData struct {
	Encoding    string    `xml:"encoding,attr"`
	Compression string    `xml:"compression,attr"`
	Text        []byte    `xml:",chardata"`
	Tiles       []xmlTile `xml:"tile"`
	Chunks      []chunk   `xml:"chunk"`
}

type xmlTile struct {
	GID uint32 `xml:"gid,attr"`
}

type chunk struct {
	X        int             `json:"x" xml:"x,attr"`
	Y        int             `json:"y" xml:"y,attr"`
	Width    int             `json:"width" xml:"width,attr"`
	Height   int             `json:"height" xml:"height,attr"`
	JSONData json.RawMessage `json:"data" xml:"-"`
	Text     []byte          `json:"-" xml:",chardata"`
	Tiles    []xmlTile       `json:"-" xml:"tile"`
}

type tileset struct {
	XMLName    xml.Name `json:"-"`
	Type       string   `json:"type" xml:"-"`
	FirstGID   uint32   `json:"firstgid" xml:"firstgid,attr"`
	Source     string   `json:"source" xml:"source,attr"`
	TileWidth  float64  `json:"tilewidth" xml:"tilewidth,attr"`
	TileHeight float64  `json:"tileheight" xml:"tileheight,attr"`
	Alignment  string   `json:"objectalignment" xml:"objectalignment,attr"`
	RenderSize string   `json:"tilerendersize" xml:"tilerendersize,attr"`
	FillMode   string   `json:"fillmode" xml:"fillmode,attr"`
	Offset     point    `json:"tileoffset" xml:"tileoffset"`
	Tiles      []tile   `json:"tiles" xml:"tile"`

	byID map[uint32]*tile
}

type tile struct {
	ID          uint32     `json:"id" xml:"id,attr"`
	Type        string     `json:"type" xml:"type,attr"`
	Class       string     `json:"class" xml:"class,attr"`
	Width       float64    `json:"width" xml:"width,attr"`
	Height      float64    `json:"height" xml:"height,attr"`
	ImageWidth  float64    `json:"imagewidth" xml:"-"`
	ImageHeight float64    `json:"imageheight" xml:"-"`
	Properties  properties `json:"properties" xml:"properties"`
	Image       struct {
		Width  float64 `xml:"width,attr"`
		Height float64 `xml:"height,attr"`
	} `json:"-" xml:"image"`
	Collision struct {
		Objects []object `json:"objects" xml:"object"`
	} `json:"objectgroup" xml:"objectgroup"`
}

// object has pointers where an absent value is the template's.
type object struct {
	ID         int        `json:"id" xml:"id,attr"`
	Template   string     `json:"template" xml:"template,attr"`
	Name       *string    `json:"name" xml:"name,attr"`
	Type       string     `json:"type" xml:"type,attr"`
	Class      string     `json:"class" xml:"class,attr"`
	GID        uint32     `json:"gid" xml:"gid,attr"`
	X          float64    `json:"x" xml:"x,attr"`
	Y          float64    `json:"y" xml:"y,attr"`
	Width      float64    `json:"width" xml:"width,attr"`
	Height     float64    `json:"height" xml:"height,attr"`
	Rotation   *float64   `json:"rotation" xml:"rotation,attr"`
	Ellipse    marker     `json:"ellipse" xml:"ellipse"`
	Capsule    marker     `json:"capsule" xml:"capsule"`
	Text       marker     `json:"text" xml:"text"`
	Point      marker     `json:"point" xml:"point"`
	Polygon    points     `json:"polygon" xml:"polygon"`
	Polyline   points     `json:"polyline" xml:"polyline"`
	Properties properties `json:"properties" xml:"properties"`
}

type template struct {
	XMLName xml.Name `json:"-"`
	Type    string   `json:"type" xml:"-"`
	Tileset *tileset `json:"tileset" xml:"tileset"`
	Object  object   `json:"object" xml:"object"`
}

// marker is whether an element or a member is there.
type marker bool

func (m *marker) UnmarshalJSON(data []byte) error {
	*m = string(data) != "false" && string(data) != "null"
	return nil
}

func (m *marker) UnmarshalXML(d *xml.Decoder, _ xml.StartElement) error {
	*m = true
	return d.Skip()
}

type point struct {
	X float64 `json:"x" xml:"x,attr"`
	Y float64 `json:"y" xml:"y,attr"`
}

type points []point

func (p *points) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	var element struct {
		Points string `xml:"points,attr"`
	}
	if err := d.DecodeElement(&element, &start); err != nil {
		return err
	}
	for pair := range strings.FieldsSeq(element.Points) {
		first, second, _ := strings.Cut(pair, ",")
		x, errX := strconv.ParseFloat(first, 64)
		y, errY := strconv.ParseFloat(second, 64)
		if errX != nil || errY != nil {
			return fmt.Errorf("expected a point such as 8,16, found %.40q", pair)
		}
		*p = append(*p, point{x, y})
	}
	return nil
}

type properties level.Properties

func (p *properties) set(name, value string) {
	if *p == nil {
		*p = properties{}
	}
	(*p)[name] = value
}

type xmlProperty struct {
	Name    string        `xml:"name,attr"`
	Type    string        `xml:"type,attr"`
	Value   *string       `xml:"value,attr"`
	Text    string        `xml:",chardata"`
	Members []xmlProperty `xml:"properties>property"`
}

func (p *properties) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	var element struct {
		List []xmlProperty `xml:"property"`
	}
	if err := d.DecodeElement(&element, &start); err != nil {
		return err
	}
	return p.addXML("", element.List)
}

func (p *properties) addXML(prefix string, list []xmlProperty) error {
	for _, property := range list {
		switch name := prefix + property.Name; {
		case len(name) > maxNameBytes:
			return nameTooLong(name)
		case property.Type == "class":
			if err := p.addXML(name+".", property.Members); err != nil {
				return err
			}
		case property.Value != nil:
			p.set(name, *property.Value)
		default:
			p.set(name, property.Text)
		}
	}
	return nil
}

func (p *properties) UnmarshalJSON(data []byte) error {
	var list []struct {
		Name  string `json:"name"`
		Value any    `json:"value"`
	}
	if err := json.Unmarshal(data, &list); err != nil {
		return errors.New("properties: expected a list of names and values, as Tiled 1.2 and later write")
	}
	for _, property := range list {
		if err := p.addJSON(property.Name, property.Value); err != nil {
			return err
		}
	}
	return nil
}

func (p *properties) addJSON(name string, value any) error {
	if len(name) > maxNameBytes {
		return nameTooLong(name)
	}
	switch value := value.(type) {
	case map[string]any:
		for member, inner := range value {
			if err := p.addJSON(name+"."+member, inner); err != nil {
				return err
			}
		}
	case string:
		p.set(name, value)
	default:
		text, _ := json.Marshal(value) // it came from JSON
		p.set(name, string(text))
	}
	return nil
}

func nameTooLong(name string) error {
	return fmt.Errorf("the name %.40q is longer than the limit of %d bytes", name, maxNameBytes)
}

// decode tells XML from JSON by the content, whatever the file is called.
func decode(data []byte, into any) error {
	if len(data) > maxFileBytes {
		return fmt.Errorf("the file is larger than the limit of %d MiB", maxFileBytes>>20)
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
	count := func(s string) int { return bytes.Count(text, []byte(s)) }
	tooMany := fmt.Errorf("the file has more than the limit of %d elements: for a large layer, choose the CSV or a Base64 format", maxElements)
	switch start := bytes.TrimSpace(text); {
	case bytes.HasPrefix(start, []byte("{")):
		if tooManyJSONElements(text) {
			return tooMany
		} else if !utf8.Valid(text) {
			return errors.New("not UTF-8 text: save it again from Tiled, or as UTF-8")
		}
		return describeJSON(text, json.Unmarshal(text, into))
	case bytes.HasPrefix(start, []byte("<")):
		if count("<")-count("</") > maxElements {
			return tooMany
		}
		return decodeXML(text, into)
	default:
		return fmt.Errorf("expected XML or JSON as Tiled saves it, found %.20q", start)
	}
}

// tooManyJSONElements counts objects and the entries of lists, since even a null becomes a
// whole struct. The numbers of a layer's tiles are left out, as they stay text.
func tooManyJSONElements(text []byte) bool {
	type scope struct{ list, ofLayer, ofTiles bool }
	// The text is taken as an entry in a list of layers, as a map has its layers where a group does.
	open, count := []scope{{list: true, ofLayer: true}}, 0
	var key []byte
	for i := 0; i < len(text) && count <= maxElements && len(open) > 0; i++ {
		switch in := open[len(open)-1]; text[i] {
		case '"':
			start := i + 1
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			key = text[start:min(i, len(text))]
		case '{':
			if open = append(open, scope{ofLayer: in.list && in.ofLayer}); !in.list {
				count++
			}
		case '[':
			member := in.ofLayer && !in.list
			open = append(open, scope{true, member && (string(key) == "layers" || string(key) == "chunks"), member && string(key) == "data"})
			count++
		case '}', ']':
			open = open[:len(open)-1]
		case ',':
			if in.list && !in.ofTiles {
				count++
			}
		}
	}
	return count > maxElements
}

func decodeXML(text []byte, into any) error {
	d := xml.NewDecoder(bytes.NewReader(text))
	// The text is UTF-8 by now whatever it declares, or else the decoder refuses it.
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	err := d.Decode(into)
	if _, located := errors.AsType[*xml.SyntaxError](err); err == nil || located {
		return err
	}
	line, _ := d.InputPos()
	if number, ok := errors.AsType[*strconv.NumError](err); ok {
		return fmt.Errorf("line %d: %.40q is not a number that fits there", line, number.Num)
	}
	return fmt.Errorf("line %d: %w", line, err)
}

func describeJSON(text []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: %s cannot be this %.40s", line(mismatch.Offset), mismatch.Field, mismatch.Value)
	}
	return err
}

// saved is the content of a file.
type saved interface{ kind() string }

func (d *document) kind() string { return kindOf(d.XMLName, d.Type) }
func (t *tileset) kind() string  { return kindOf(t.XMLName, t.Type) }
func (t *template) kind() string { return kindOf(t.XMLName, t.Type) }

func kindOf(element xml.Name, jsonType string) string {
	return strings.ToLower(cmp.Or(element.Local, jsonType))
}
