from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from backend.accounts import views

urlpatterns = [
    path("", views.account, name="account"),
    path("login/", LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("join/<str:secret>/", views.join, name="join"),
    path("tokens/<int:pk>/revoke/", views.revoke_token, name="revoke-token"),
    path("invitations/<int:pk>/revoke/", views.revoke_invitation, name="revoke-invitation"),
]
