import { get, send } from '../shared/api.js';
import { Action, badge, Heading } from '../shared/controls.js';
import { ask } from '../shared/dialog.js';
import { Field } from '../shared/form.js';
import { html, useState } from '../shared/html.js';
import { icon } from '../shared/icons.js';
import { t } from '../shared/language.js';
import { endless, numbered } from '../shared/list.js';
import { loadMe } from '../shared/session.js';
import { chosenShops, ShopField } from '../shared/shop-field.js';
import { table } from '../shared/table.js';
import { roleName } from '../shared/words.js';

const shopsNamed = 20;
const roles = /** @type {const} */ (['merchant', 'cashier', 'admin']);

/** @param {{initial: Api.Role, shops: Partial<Api.Shop>[]}} props */
function RoleFields({ initial, shops }) {
  const [role, setRole] = useState(String(initial));
  /** @param {{currentTarget: HTMLSelectElement}} event */
  const onChange = (event) => setRole(event.currentTarget.value);
  /** @type {Record<string, string>} */
  const hints = {
    merchant: t('商家只能看到和修改自己的店铺。', 'A merchant sees and changes only their own shops.'),
    cashier: t('收银员只能在自己的店铺核销。', 'A cashier only redeems codes, at their own shops.'),
    admin: t('管理员可以做任何事，包括任免员工。', 'An admin may do anything, and appoint others.'),
  };
  return html`
    <${Field} label=${t('角色', 'Role')} name="role" initial=${initial} onChange=${onChange}
      options=${roles.map((name) => [name, roleName(name)])}
      hint=${hints[role]} />
    ${role !== 'admin' && html`<${ShopField} several label=${t('负责的店铺', 'Their shops')} route="/admin/shops"
      initial=${shops} />`}`;
}

export function StaffPage() {
  const [changes, setChanges] = useState(0);
  /** @param {object} appointment */
  const appoint = (appointment) =>
    send('PUT /admin/staff', appointment).then(loadMe).then(() => setChanges((count) => count + 1));

  const add = () => ask({
    title: t('添加员工', 'Add someone'), label: t('添加', 'Add'),
    fields: html`
      <${Field} label=${t('手机号', 'Phone number')} name="phone" type="tel" autocomplete="off" required />
      <${RoleFields} initial="merchant" shops=${[]} />
    `,
    submit: ({ phone, role, shopIds }) => appoint({ phone, role, shopIds: chosenShops(shopIds) }),
  });
  /** @param {Api.StaffMember} member */
  async function edit(member) {
    const shops = await Promise.all(
      (member.shopIds ?? []).map((id, i) => (i < shopsNamed ? get(`/shop/${id}`) : { id, name: `#${id}` })),
    );
    ask({
      title: member.nickName,
      label: t('保存', 'Save'),
      fields: html`<${RoleFields} initial=${member.role} shops=${shops} />`,
      submit: ({ role, shopIds }) => appoint({ userId: member.id, role, shopIds: chosenShops(shopIds) }),
    });
  }
  /** @param {Api.StaffMember} member */
  const remove = (member) => ask({
    title: t(`移除 ${member.nickName}？`, `Remove ${member.nickName}?`), label: t('移除', 'Remove'), danger: true,
    text: t('账号会保留为普通顾客，立即失去后台权限。', 'They keep their account as a shopper, and lose the console at once.'),
    submit: () => appoint({ userId: member.id, role: 'shopper' }),
  });

  /** @param {Api.StaffMember[]} members */
  const rows = (members) => table(members, [
    [t('姓名', 'Name'), (member) => html`<b>${member.nickName}</b>`],
    [t('手机号', 'Phone'), (member) => member.phone],
    [t('角色', 'Role'), (member) => badge(roleName(member.role), member.role === 'admin' ? 'hot' : 'info')],
    [t('店铺数', 'Shops'), (member) => (member.role === 'admin' ? t('全部', 'All') : (member.shopIds?.length ?? 0))],
    ['', (member) => html`<div class="row">
      <${Action} class="button small" run=${() => edit(member)}>${t('编辑', 'Edit')}<//>
      <button class="button small" onClick=${() => remove(member)}>${t('移除', 'Remove')}</button>
    </div>`],
  ]);

  return html`<div class="stack">
    <${Heading} title=${t('员工', 'Staff')}>
      <button class="button primary" onClick=${add}>${icon('plus')}${t('添加员工', 'Add someone')}</button>
    <//>
    ${endless({ deps: [changes], source: numbered('/admin/staff'), render: rows, empty: null })}
  </div>`;
}
