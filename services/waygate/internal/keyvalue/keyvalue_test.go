package keyvalue

import (
	"fmt"
	"strings"
	"testing"
)

const inputSchema = `{"properties":{"s":{"type":"string"},"n":{"type":"integer"},"b":{"type":"boolean"},"o":{"type":"object"},
	"list":{"type":"array","items":{"type":"string"}},"rotation":{"type":"string","enum":["90","180"]},"either":{"type":["string","integer"]}}}`

func TestParse(t *testing.T) {
	for words, want := range map[string]string{
		`s=123|n=-5|b=1`:          `{"b":true,"n":-5,"s":"123"}`,
		`s=say a=<b> "c"`:         `{"s":"say a=<b> \"c\""}`,
		`rotation=90`:             `{"rotation":"90"}`,
		`s=true`:                  `{"s":"true"}`,
		`s=`:                      `{"s":""}`,
		`n=9007199254740993`:      `{"n":9007199254740993}`,
		`list=a, 2`:               `{"list":["a","2"]}`,
		`list=["a,b"]`:            `{"list":["a,b"]}`,
		`o={"x":1}`:               `{"o":{"x":1}}`,
		`o.x=1|o.id=chest|o.a.b=`: `{"o":{"a":{"b":""},"id":"chest","x":1}}`,
		`either=4151|other=whip`:  `{"either":4151,"other":"whip"}`,

		`n=five`:      `error: n=five: expected a number`,
		`n=`:          `{"n":""}`,
		`n=null`:      `{"n":null}`,
		`b=maybe`:     `error: b=maybe: expected true or false`,
		`o={x:1}`:     `error: o={x:1}: expected a JSON object, or one key.field=value for each field`,
		`s=time|set`:  `error: "set" is not key=value; put a value with spaces in quotes`,
		`o.x=1|o.x=2`: `error: o.x is given twice`,
		`o.x=1|o={}`:  `error: o is given twice`,
	} {
		arguments, err := Parse(strings.Split(words, "|"), []byte(inputSchema))
		got := string(arguments)
		if err != nil {
			got = fmt.Sprint("error: ", err)
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", words, got, want)
		}
	}
}
