import "flatpickr/dist/flatpickr.css";
import flatpickr from "flatpickr";

root.innerHTML = '<input aria-label="Day">';
const picker = flatpickr(root.firstChild, { defaultDate: "2027-01-05" });
window.state = () => picker.formatDate(picker.selectedDates[0], "Y-m-d");
