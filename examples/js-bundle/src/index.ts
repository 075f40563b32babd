import _ from "lodash";

export interface Order {
  customer: string;
  cents: number;
  refunded?: boolean;
}

export interface Total {
  customer: string;
  cents: number;
  orders: number;
}

/** The customers who spent most, with ties in order of name. Refunds do not count. */
export function topCustomers(orders: Order[], limit = 10): Total[] {
  const paid = _.reject(orders, (order) => order.refunded ?? false);
  const totals = Object.entries(_.groupBy(paid, "customer")).map(([customer, own]) => ({
    customer,
    cents: _.sumBy(own, "cents"),
    orders: own.length,
  }));
  return _.take(_.orderBy(totals, ["cents", "customer"], ["desc", "asc"]), limit);
}

export async function renderTable(load: () => Promise<Order[]>): Promise<string> {
  const rows = topCustomers(await load()).map(
    ({ customer, cents }) => `<tr><td>${_.escape(customer)}</td><td>€${(cents / 100).toFixed(2)}</td></tr>`,
  );
  return `<table>${rows.join("")}</table>`;
}
