package wiki

import "context"

// A Shop sells an item.
type Shop struct {
	Name     string `json:"name"`
	Price    *int64 `json:"price,omitempty"` // It is nil if the wiki gives none.
	Currency string `json:"currency,omitempty"`
	Stock    string `json:"stock,omitempty"` // It is a number, or "∞".
}

type shopRow struct {
	SoldBy   string `json:"sold_by"`
	Price    string `json:"store_sell_price"`
	Currency string `json:"store_currency"`
	Stock    string `json:"store_stock"`
}

var shopsTable = table[shopRow, Shop]{"storeline", "'sold_by','store_sell_price','store_currency','store_stock'", func(row shopRow) (Shop, bool) {
	shop := Shop{Name: row.SoldBy, Currency: row.Currency, Stock: row.Stock}
	if price, known := parseNumber(row.Price); known {
		shop.Price = new(int64(price))
	}
	return shop, row.SoldBy != ""
}}

// Shops returns the shops that list an item, which must be spelt as the wiki spells it.
func (c *Client) Shops(ctx context.Context, item string) (Rows[Shop], error) {
	return shopsTable.where(ctx, c, "sold_item", item)
}
