# What the cache may keep.

# Sets $key to the name under which the page $1 is kept.
name_page() {
	key=$1
}

# Succeeds if the page $1 is to be kept.
is_kept() {
	case $1 in
	# What the shop sells.
	/product/*) true ;;
	# Pictures of it.
	/image/*) true ;;
	# A customer's own page.
	/account/*) false ;;
	# The results of a search.
	/search/*) true ;;
	# Products side by side.
	/compare/*) true ;;
	# A list with filters.
	/filter/*) true ;;
	# Old news, which crawlers read.
	/archive/*) true ;;
	# A page laid out for paper.
	/print/*) true ;;
	# A spreadsheet of prices.
	/export/*) true ;;
	# The way to a shop.
	/route/*) true ;;
	# A link from an email.
	/link/*) true ;;
	# A piece of a map.
	/map/*) true ;;
	# What delivery would cost.
	/quote/*) true ;;
	# A feed for a partner.
	/feed/*) true ;;
	# A preview for a chat.
	/preview/*) true ;;
	*) false ;;
	esac
}
