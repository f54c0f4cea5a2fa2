"""The columns of a row of prices: our own, and one for each attribute of the products."""

TERM_ATTRIBUTES = {
    "LeaseContractLength": "lease_contract_length",
    "OfferingClass": "offering_class",
    "PurchaseOption": "purchase_option",
}
PRODUCT_COLUMNS = ("sku", "product_family")
PRICE_COLUMNS = (
    *("term", "price", "currency", "unit", "begin_range", "end_range"),
    *TERM_ATTRIBUTES.values(),
    "other_term_attributes",
    *("price_description", "effective_date", "offer_term_code", "rate_code", "applies_to"),
)
COLUMNS = (*PRODUCT_COLUMNS, *PRICE_COLUMNS)


def column_of(attribute: str) -> str:
    """An attribute's column: its own name, unless one of ours has that."""
    return f"product_{attribute}" if attribute in COLUMNS else attribute


def attribute_of(column: str) -> str:
    attribute = column.removeprefix("product_")
    return attribute if attribute in COLUMNS else column
